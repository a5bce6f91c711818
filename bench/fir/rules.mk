bench-peers: $(addprefix $(BENCH)/fir-,$(BENCH_OPENMP) $(BENCH_OPENCL))
bench-programs: $(BENCH)/fir-gears

FIR_COMMON := $(BENCH)/obj/fir/filter.o $(BENCH_COMMON)

$(BENCH)/fir-gears: bench/fir/gears.gear $(FIR_COMMON)
$(BENCH)/fir-libgomp $(BENCH)/fir-libomp: bench/fir/openmp.c $(FIR_COMMON)
$(BENCH)/fir-opencl: bench/fir/opencl.c bench/common/plain_opencl.c $(FIR_COMMON)

# No side may fuse a product into a sum, so all give the same bits.
$(BENCH)/obj/fir/%.o $(BENCH)/fir-%: private BENCH_MORE_FLAGS = -ffp-contract=off
