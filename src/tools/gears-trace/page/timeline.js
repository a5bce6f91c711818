// Drawing the timeline. A redraw costs a few searches for each visible pixel, however many slices there are.

const RULER = 24, LOAD = 46, PATH_ROW = 26, HEAD = RULER + LOAD + PATH_ROW;
const ROW = 22, THIN_ROW = 6, TALL_LEVELS = 4, NARROWEST_VIEW = 50;
const FEW_ARROWS = 40, MOST_ARROWS = 400, ROOMY_SLICE = 10;
const FONT = '12px system-ui, sans-serif';

const levelTop = level => Math.min(level, TALL_LEVELS) * ROW + Math.max(0, level - TALL_LEVELS) * THIN_ROW;

class Timeline {
  constructor(trace, canvas, scroller) {
    Object.assign(this, {trace, canvas, scroller, pen: canvas.getContext('2d'), length: Math.max(trace.wall, NARROWEST_VIEW)});
    Object.assign(this, {from: 0, to: this.length, selected: -1, group: null, band: null, showsPath: true, showsArrows: true});
    const gap = trace.lanes.length <= 8 ? 30 : 10;
    let top = HEAD;
    for (const lane of trace.lanes) {
      lane.top = top + gap / 2;
      lane.bottom = top += levelTop(lane.tracks.length) + gap;
    }
    canvas.parentElement.style.height = `${top}px`;
  }

  resize() {
    const {canvas, scroller, pen} = this, style = getComputedStyle(canvas);
    this.ink = Object.fromEntries(['card', 'ink', 'faint', 'line', 'stripe', 'accent', 'critical']
      .map(name => [name, style.getPropertyValue(`--${name}`)]));
    Object.assign(this, {width: scroller.clientWidth, height: scroller.clientHeight});
    Object.assign(canvas, {width: this.width * devicePixelRatio, height: this.height * devicePixelRatio});
    Object.assign(canvas.style, {width: `${this.width}px`, height: `${this.height}px`});
    pen.font = FONT;
    const widest = this.trace.lanes.slice(0, 500).reduce((most, lane) => Math.max(most, pen.measureText(lane.title).width), 90);
    this.left = Math.round(Math.min(widest + 22, 190, this.width / 3));
    this.right = this.width - 10;
  }

  get scale() { return (this.right - this.left) / (this.to - this.from); }
  xOf(time) { return this.left + (time - this.from) * this.scale; }
  timeAt(x) { return this.from + (x - this.left) / this.scale; }

  show(from, to) {
    const length = Math.min(Math.max(to - from, NARROWEST_VIEW), this.length);
    this.from = Math.min(Math.max(0, (from + to - length) / 2), this.length - length);
    this.to = this.from + length;
  }

  zoom(factor, about = (this.from + this.to) / 2) {
    factor = Math.max(factor, NARROWEST_VIEW / (this.to - this.from));
    this.show(about - (about - this.from) * factor, about + (this.to - about) * factor);
  }

  move(pixels) { this.show(this.from + pixels / this.scale, this.to + pixels / this.scale); }

  rowOf(lane, level) {
    return {y: lane.top + levelTop(level) - this.scroller.scrollTop, height: (level < TALL_LEVELS ? ROW : THIN_ROW) - 1};
  }

  rowOfSlice(slice) { return this.rowOf(this.trace.lanes[this.trace.slices.lane[slice]], this.trace.slices.level[slice]); }

  trackAt(y) {
    if (y < HEAD) return y >= RULER + LOAD ? this.trace.path : null;
    const lane = this.trace.lanes.find(lane => y + this.scroller.scrollTop < lane.bottom);
    return lane?.tracks.findLast((_, level) => y >= this.rowOf(lane, level).y);
  }

  // The slice under a point, or just beside it; -1 if there is none.
  sliceAt(x, y) {
    const track = x >= this.left && this.trackAt(y);
    for (const slack of track ? [0, 3] : []) {
      const at = firstAfter(track, this.timeAt(x - slack));
      if (track.start[at] <= this.timeAt(x + slack)) return track.indices[at];
    }
    return -1;
  }

  fill(colour, x, y, width, height, alpha = 1) {
    this.pen.globalAlpha = alpha;
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  write(text, colour, x, y, room) {
    const {pen} = this;
    if (text.length * 5 > room) text = text.slice(0, Math.ceil(room / 4));
    for (let letters = [...text]; letters.length && pen.measureText(text).width > room;) {
      letters = letters.slice(0, Math.min(letters.length - 1, letters.length * room / pen.measureText(text).width));
      text = letters.length > 1 ? `${letters.join('')}…` : '';
    }
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
  }

  emphasis(group) { return this.group && this.group !== group ? 0.15 : group.isWork ? 1 : 0.55; }

  drawSlice(slice, x, width, {y, height}) {
    const {slices, groups} = this.trace, group = groups[slices.group[slice]], alpha = this.emphasis(group);
    this.fill(group.colour, x, y, width > 4 ? width - 1 : width, height, alpha);
    if (width < 26 || height < ROW - 1 || alpha < 0.5) return;
    const text = slices.remarks.get(slice)?.failure ? `✕ ${group.name}` : group.name;
    this.write(text, group.isWork ? '#14181d' : this.ink.ink, x + 4, y + height / 2 + 1, width - 7);
  }

  // The slices that share one pixel: as solid as they fill it, and coloured as the one in the middle of their time.
  drawCrowd(track, first, x, row) {
    const {slices, groups} = this.trace;
    const before = timeCovered(track, this.timeAt(x)), covered = timeCovered(track, this.timeAt(x + 1)) - before;
    const sample = firstAfter({end: track.before}, before + covered / 2, first + 1) - 1;
    const group = groups[slices.group[track.indices[Math.min(sample, track.end.length - 1)]]];
    this.fill(group.colour, x, row.y, 1, row.height, this.emphasis(group) * (0.35 + 0.65 * covered * this.scale));
  }

  // Gives the slices that were wide enough to draw one by one, and whether those were all.
  drawTrack(track, row) {
    const drawn = [];
    let sharedPixels = 0;
    for (let at = firstAfter(track, this.from), reached = this.left; at < track.end.length && track.start[at] < this.to;) {
      const x = Math.max(reached, this.xOf(track.start[at])), end = Math.min(this.right, this.xOf(track.end[at]));
      if (end - x >= 1.5) {
        this.drawSlice(track.indices[at], x, end - x, row);
        drawn.push(track.indices[at++]);
        continue;
      }
      this.drawCrowd(track, at, Math.floor(x), row);
      reached = Math.floor(x) + 1;
      if (reached > this.right) break;
      const next = firstAfter(track, this.timeAt(reached), at);
      if (next === at + 1) drawn.push(track.indices[at]);
      sharedPixels += next > at + 1;
      at = next;
    }
    return {drawn, sharedPixels};
  }

  // Gives the slices in view, or none if they are too close together for arrows.
  drawLanes(lanes) {
    const inView = [];
    let isRoomy = true;
    for (const lane of lanes) {
      lane.tracks.forEach((track, level) => {
        const row = this.rowOf(lane, level);
        if (row.y + row.height < HEAD || row.y > this.height) return;
        const {drawn, sharedPixels} = this.drawTrack(track, row);
        isRoomy &&= drawn.length + 4 * sharedPixels < (this.right - this.left) / ROOMY_SLICE;
        inView.push(...drawn);
      });
    }
    return isRoomy ? inView : [];
  }

  drawArrow(arrow, colour, width, alpha) {
    const {pen, trace: {arrows, slices}} = this, source = this.rowOfSlice(arrows.from[arrow]), target = this.rowOfSlice(arrows.to[arrow]);
    const x0 = Math.max(-2000, this.xOf(arrows.time[arrow])), x1 = Math.min(this.width + 2000, this.xOf(slices.start[arrows.to[arrow]]));
    if (x0 > this.right || x1 < this.left) return;
    const y0 = source.y + source.height / 2, y1 = target.y + target.height / 2, bend = Math.min(Math.max((x1 - x0) / 2, 10), 70);
    const arc = y0 === y1 && x1 - x0 > 12 ? -ROW * 1.3 : 0;
    Object.assign(pen, {strokeStyle: colour, fillStyle: colour, lineWidth: width, globalAlpha: alpha});
    pen.setLineDash(this.trace.arrowKinds[arrows.kind[arrow]].name === 'par' ? [4, 3] : []);
    pen.beginPath();
    pen.moveTo(x0, y0);
    pen.bezierCurveTo(x0 + bend, y0 + arc, x1 - bend, y1 + arc, x1, y1);
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    for (const [x, y] of [[x1 + 1, y1], [x1 - 5, y1 - 3], [x1 - 5, y1 + 3]]) pen.lineTo(x, y);
    pen.fill();
    pen.globalAlpha = 1;
  }

  // Among many arrows, the fans of par goto and join would hide the rest.
  worthDrawing(all) {
    const {arrows, arrowKinds} = this.trace, near = all.filter(arrow => arrows.time[arrow] >= this.from);
    const chosen = near.length <= FEW_ARROWS ? near : near.filter(arrow => !['par', 'join'].includes(arrowKinds[arrows.kind[arrow]].name));
    return this.showsArrows && this.selected < 0 && chosen.length <= MOST_ARROWS ? chosen : [];
  }

  drawArrows(lanes, inView) {
    const {trace, ink} = this, {arrows} = trace, all = inView.flatMap(slice => arrowsInto(trace, slice, MOST_ARROWS).some);
    const plain = this.worthDrawing(all);
    for (const arrow of plain) this.drawArrow(arrow, ink.ink, 1, plain.length > FEW_ARROWS ? 0.3 : 0.55);
    if (plain.length > FEW_ARROWS) this.drawLanes(lanes); // over the arrows, so that the names can be read
    if (this.showsPath) this.drawPathMarks();
    for (const arrow of this.showsPath ? all : []) if (arrows.isCritical[arrow]) this.drawArrow(arrow, ink.critical, 1.6, 1);
  }

  drawSelection() {
    const {trace, pen, selected} = this, {y, height} = this.rowOfSlice(selected);
    const x = Math.max(0, this.xOf(trace.slices.start[selected])), end = Math.min(this.width, this.xOf(trace.slices.end[selected]));
    Object.assign(pen, {strokeStyle: this.ink.ink, lineWidth: 2});
    if (end >= x) pen.strokeRect(x, y, end - x, height);
    const arrows = [...arrowsInto(trace, selected, MOST_ARROWS).some, ...arrowsFrom(trace, selected, MOST_ARROWS).some];
    for (const arrow of arrows) this.drawArrow(arrow, this.ink.ink, 1.2, arrows.length > 40 ? 0.3 : 0.9);
  }

  // Underlines the part of each slice that is on the path.
  drawPathMarks() {
    const {path} = this.trace;
    for (let at = firstAfter(path, this.from); at < path.end.length && path.start[at] < this.to;) {
      const x = Math.max(this.left, this.xOf(path.start[at])), end = Math.max(x + 1, Math.min(this.right, this.xOf(path.end[at])));
      const {y, height} = this.rowOfSlice(path.indices[at]);
      this.fill(this.ink.critical, x, y + height - 3, end - x, 3);
      at = firstAfter(path, this.timeAt(end), at + 1);
    }
  }

  drawLoad() {
    const busy = this.trace.lanes.filter(lane => lane.busyTrack).map(lane => lane.busyTrack);
    const coveredAt = x => busy.reduce((sum, track) => sum + timeCovered(track, this.timeAt(x)), 0);
    const step = Math.ceil(busy.length / 32), room = LOAD - 10;
    this.fill(this.ink.stripe, this.left, RULER + 5, this.right - this.left, room);
    for (let x = this.left, before = coveredAt(x); busy.length && x < this.right; x += step) {
      const now = coveredAt(x + step), height = room * (now - before) * this.scale / step / busy.length;
      this.fill(this.ink.accent, x, RULER + 5 + room - height, step, height, 0.75);
      before = now;
    }
    this.write('busy workers', this.ink.ink, 12, RULER + 15, this.left - 16);
    this.write(`0 to ${busy.length}`, this.ink.faint, 12, RULER + 31, this.left - 16);
  }

  ticks() {
    const least = Math.max(1, 120 / this.scale), power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= least), times = [];
    for (let time = Math.ceil(this.from / step) * step; time <= this.to; time += step) times.push(time);
    return times.map(time => ({x: Math.round(this.xOf(time)), text: showMoment(time, step, this.to)}));
  }

  drawHead(ticks) {
    const {ink, pen} = this;
    this.fill(ink.card, 0, 0, this.width, HEAD);
    for (const {x, text} of ticks) {
      this.fill(ink.line, x, 4, 1, RULER - 4);
      if (x + 4 + pen.measureText(text).width < this.width) this.write(text, ink.faint, x + 4, RULER / 2 + 1, 200);
    }
    this.drawLoad();
    this.write('critical path', ink.critical, 12, HEAD - PATH_ROW / 2, this.left - 16);
    this.drawTrack(this.trace.path, {y: RULER + LOAD, height: ROW - 1});
    for (const y of [RULER - 1, HEAD - 1]) this.fill(ink.line, 0, y, this.width, 1);
  }

  drawBackground(lanes, ticks) {
    const {ink} = this, scroll = this.scroller.scrollTop;
    this.fill(ink.card, 0, 0, this.width, this.height);
    for (const {x} of ticks) this.fill(ink.line, x, HEAD, 1, this.height, 0.5);
    for (const lane of lanes) {
      const y = Math.min(Math.max(lane.top - scroll, HEAD), lane.bottom - scroll - ROW) + ROW / 2;
      this.fill(ink.line, 0, lane.bottom - scroll - 1, this.width, 1);
      this.write(lane.title, ink.ink, 12, y, this.left - 16);
    }
  }

  draw() {
    const {pen} = this, scroll = this.scroller.scrollTop, ticks = this.ticks();
    const lanes = this.trace.lanes.filter(lane => lane.bottom - scroll > HEAD && lane.top - scroll < this.height);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(pen, {font: FONT, textBaseline: 'middle'});
    this.drawBackground(lanes, ticks);
    pen.save();
    pen.beginPath();
    pen.rect(this.left, HEAD, this.right - this.left, this.height);
    pen.clip();
    const inView = this.drawLanes(lanes);
    this.drawArrows(lanes, inView);
    if (this.selected >= 0) this.drawSelection();
    pen.restore();
    this.drawHead(ticks);
    if (this.band) this.fill(this.ink.accent, this.band[0], 0, this.band[1] - this.band[0], this.height, 0.25);
  }
}
