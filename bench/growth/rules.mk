bench-programs: $(BENCH)/growth-gears

$(BENCH)/growth-gears: $(wildcard bench/growth/*.gear) bench/growth/works.h $(BENCH_COMMON)
