'use strict';
// The trace in typed arrays, from what page.c wrote. Times are nanoseconds.

const COLOURS = ['#7fb2f0', '#f5b26b', '#86cf93', '#c6a3ec', '#6fd0d0', '#e6cf62', '#f0a0c6', '#b5cf6b', '#c9a78a', '#a3aef2'];
const PLAIN_COLOUR = '#c3c9d1';

function numberReader(text) {
  const bytes = new TextEncoder().encode(text);
  let at = 0;
  const next = () => {
    let number = 0, scale = 1;
    for (; bytes[at] >= 95; scale *= 32) number += (bytes[at++] - 95) * scale;
    return number + (bytes[at++] - 63) * scale;
  };
  const signed = () => {
    const number = next();
    return number % 2 ? -(number + 1) / 2 : number / 2;
  };
  return {next, signed};
}

function unpackArrows(trace, read, target, lastSource) {
  const {slices, arrows} = trace;
  const first = slices.firstArrow[target], end = slices.firstArrow[target + 1] = first + read.next();
  for (let arrow = first; arrow < end; arrow++) {
    const word = read.next(), kind = arrows.kind[arrow] = word >> 1;
    arrows.isCritical[arrow] = word & 1;
    arrows.from[arrow] = lastSource[kind] += read.signed();
    arrows.to[arrow] = target;
    if (trace.arrowKinds[kind].leavesMidway) arrows.time[arrow] = slices.start[target] - read.signed();
    if (trace.arrowKinds[kind].name === 'put') arrows.keys.set(arrow, trace.texts[read.next()]);
  }
}

function unpackSlices(trace, read) {
  const {slices, texts} = trace, lastSource = trace.arrowKinds.map(() => 0), outers = [];
  for (let slice = 0, time = 0; slice < trace.sliceCount; slice++) {
    slices.start[slice] = time + read.signed();
    slices.own[slice] = read.next();
    time = slices.end[slice] = slices.start[slice] + slices.own[slice];
    const level = slices.level[slice] = read.next();
    outers[level] = slice;
    if (level) slices.own[outers[level - 1]] -= slices.own[slice];
    slices.group[slice] = read.next();
    const word = read.next();
    slices.kind[slice] = word >> 1;
    if (word & 1) {
      slices.remarks.set(slice, {failure: texts[read.next()], subject: texts[read.next()], bytes: read.next(),
        first: read.next(), count: read.next(), isUnfinished: read.next()});
    }
    unpackArrows(trace, read, slice, lastSource);
  }
}

// A track is slices that follow one another, with the running total of their time.
function makeTrack(indices, starts, ends) {
  const count = indices.length;
  const track = {indices, start: new Float64Array(count), end: new Float64Array(count), before: new Float64Array(count + 1)};
  for (let at = 0; at < count; at++) {
    track.start[at] = Math.max(starts(at), at ? track.end[at - 1] : 0);
    track.end[at] = Math.max(ends(at), track.start[at]);
    track.before[at + 1] = track.before[at] + track.end[at] - track.start[at];
  }
  return track;
}

// The first of a track's slices that ends after `time`.
function firstAfter(track, time, low = 0) {
  for (let high = track.end.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (track.end[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function timeCovered(track, time) {
  const at = firstAfter(track, time);
  return track.before[at] + (at < track.end.length ? Math.max(0, time - track.start[at]) : 0);
}

function splitLevels(slices, first, end) {
  const counts = [0];
  for (let slice = first; slice < end; slice++) counts[slices.level[slice]] = (counts[slices.level[slice]] ?? 0) + 1;
  const levels = counts.map(count => new Uint32Array(count));
  for (let slice = end - 1; slice >= first; slice--) levels[slices.level[slice]][--counts[slices.level[slice]]] = slice;
  return levels;
}

// The intervals in which the innermost slice of a lane is work.
function busyTrack(trace, first, end) {
  const {slices} = trace, starts = [], ends = [], open = [];
  let time = 0;
  const advance = to => {
    if (open.length && to > time && trace.groups[slices.group[open.at(-1)]].isWork) {
      if (ends.at(-1) === time) ends.pop();
      else starts.push(time);
      ends.push(to);
    }
    time = to;
  };
  for (let slice = first; slice <= end; slice++) {
    for (const level = slice < end ? slices.level[slice] : 0; open.length > level; open.pop()) advance(slices.end[open.at(-1)]);
    if (slice < end) advance(slices.start[slice]);
    open.push(slice);
  }
  return makeTrack(starts, at => starts[at], at => ends[at]);
}

function prepareLanes(trace) {
  const {slices} = trace;
  let first = 0;
  trace.lanes.forEach((lane, number) => {
    const end = first + lane.count;
    lane.title = (trace.ranks > 1 ? `rank ${lane.pid - 1} · ` : '') + trace.texts[lane.name];
    lane.tracks = splitLevels(slices, first, end)
      .map(indices => makeTrack(indices, at => slices.start[indices[at]], at => slices.end[indices[at]]));
    lane.busyTrack = lane.isWorker ? busyTrack(trace, first, end) : null;
    slices.lane.fill(number, first, end);
    first = end;
  });
}

function prepareArrows(trace) {
  const {slices, arrows} = trace, first = slices.firstOut;
  for (let arrow = 0; arrow < trace.arrowCount; arrow++) {
    if (!trace.arrowKinds[arrows.kind[arrow]].leavesMidway) arrows.time[arrow] = slices.end[arrows.from[arrow]];
    first[arrows.from[arrow] + 2]++;
  }
  for (let slice = 0; slice < trace.sliceCount; slice++) first[slice + 2] += first[slice + 1];
  for (let arrow = 0; arrow < trace.arrowCount; arrow++) arrows.bySource[first[arrows.from[arrow] + 1]++] = arrow;
}

// Visits the intervals of a slice up to `end` that no slice within it takes.
function eachOwnStretch(slices, slice, end, visit) {
  let time = slices.start[slice];
  for (let inner = slice + 1; slices.level[inner] > slices.level[slice] && slices.start[inner] < end; inner++) {
    if (slices.level[inner] > slices.level[slice] + 1) continue;
    visit(time, slices.start[inner]);
    time = slices.end[inner];
  }
  visit(time, end);
}

function unpackPath(trace, read) {
  const {slices, stepCount} = trace, indices = [], starts = [], ends = [];
  trace.steps = {indices: new Uint32Array(stepCount), work: new Float64Array(stepCount)};
  for (let step = 0; step < stepCount; step++) {
    const slice = trace.steps.indices[step] = read.next();
    eachOwnStretch(slices, slice, slices.end[slice] - read.next(), (start, end) => {
      indices.push(slice);
      starts.push(start);
      ends.push(end);
    });
    trace.steps.work[step] = read.next();
    slices.isCritical[slice] = 1;
  }
  trace.path = makeTrack(indices, at => starts[at], at => ends[at]);
}

function prepareGroups(trace) {
  const isPlain = group => !group.isWork || group.place === 'runtime', colours = new Map();
  trace.groups.forEach((group, number) => Object.assign(group, {number, name: trace.texts[group.name], site: trace.texts[group.site]}));
  for (const group of [...trace.groups].sort((a, b) => b.total - a.total)) {
    if (!isPlain(group) && !colours.has(group.name)) colours.set(group.name, COLOURS[colours.size % COLOURS.length]);
    group.colour = isPlain(group) ? PLAIN_COLOUR : colours.get(group.name);
  }
}

function loadTrace(figures, packed) {
  const trace = JSON.parse(figures), read = numberReader(packed), count = trace.sliceCount, arrows = trace.arrowCount;
  trace.slices = {
    start: new Float64Array(count), end: new Float64Array(count), own: new Float64Array(count),
    level: new Uint16Array(count), lane: new Uint32Array(count), group: new Uint32Array(count),
    kind: new Uint8Array(count), isCritical: new Uint8Array(count), remarks: new Map(),
    firstArrow: new Uint32Array(count + 1), firstOut: new Uint32Array(count + 2),
  };
  trace.arrows = {
    from: new Uint32Array(arrows), to: new Uint32Array(arrows), time: new Float64Array(arrows),
    kind: new Uint8Array(arrows), isCritical: new Uint8Array(arrows), bySource: new Uint32Array(arrows), keys: new Map(),
  };
  unpackSlices(trace, read);
  unpackPath(trace, read);
  prepareGroups(trace);
  prepareLanes(trace);
  prepareArrows(trace);
  return trace;
}

function arrowsInto(trace, slice, most) {
  const first = trace.slices.firstArrow[slice], count = trace.slices.firstArrow[slice + 1] - first;
  return {count, some: Array.from({length: Math.min(count, most)}, (_, at) => first + at)};
}

function arrowsFrom(trace, slice, most) {
  const first = trace.slices.firstOut[slice], count = trace.slices.firstOut[slice + 1] - first;
  return {count, some: Array.from(trace.arrows.bySource.subarray(first, first + Math.min(count, most)))};
}

function inUnits(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${value.toFixed(unit ? 2 : 0)} ${units[unit]}`;
}

const showTime = time => inUnits(time, 1000, ['ns', 'µs', 'ms', 's']);
const showBytes = bytes => inUnits(bytes, 1024, ['B', 'KiB', 'MiB', 'GiB']);
const showCount = count => count.toLocaleString('en');
const showShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const plural = (count, noun) => `${showCount(count)} ${noun}${count === 1 ? '' : 's'}`;

// A time on the axis, with enough digits to tell it from one that is `step` away.
function showMoment(time, step, largest = time) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, largest)) / 3)), scale = 1000 ** unit;
  const digits = Math.max(0, Math.ceil(Math.log10(scale / Math.max(1, step)) - 1e-9));
  return `${(time / scale).toFixed(digits)} ${['ns', 'µs', 'ms', 's'][unit]}`;
}
