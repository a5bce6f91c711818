bench-peers: $(addprefix $(BENCH)/loops-,$(BENCH_OPENMP) $(BENCH_OPENCL))
bench-programs: $(BENCH)/loops-gears

LOOPS_COMMON := $(BENCH)/obj/loops/loop.o $(BENCH_COMMON)

$(BENCH)/loops-gears: bench/loops/gears.gear $(LOOPS_COMMON)
$(BENCH)/loops-libgomp $(BENCH)/loops-libomp: bench/loops/openmp.c $(LOOPS_COMMON)
$(BENCH)/loops-opencl: bench/loops/opencl.c bench/common/plain_opencl.c $(LOOPS_COMMON)
