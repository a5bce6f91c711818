PORTING_PEERS := $(addprefix $(BENCH)/porting-,serial $(BENCH_OPENMP))
PORTING_PROGRAMS := $(BENCH)/porting-gears $(if $(OPENBLAS_LIBS),$(BENCH)/cholesky-gears $(BUILD)/examples/cholesky)

bench-peers: $(PORTING_PEERS)
bench-programs: $(PORTING_PROGRAMS)
bench-porting: $(PORTING_PEERS) $(PORTING_PROGRAMS) $(BENCH)/tasks-gears

PORTING_COMMON := $(BENCH)/obj/porting/contest.o $(BENCH)/obj/porting/kernels.o $(BENCH_COMMON)

$(BENCH)/porting-gears: bench/porting/gears.gear $(PORTING_COMMON)
$(PORTING_PEERS): bench/porting/openmp.c $(PORTING_COMMON)
$(BENCH)/porting-serial: private BENCH_MORE_FLAGS = -Wno-unknown-pragmas

$(BENCH)/cholesky-gears: bench/porting/cholesky.gear $(EXAMPLE_OBJ)/cholesky/tiles.c.o $(BENCH_COMMON)
$(BENCH)/cholesky-gears: private BENCH_MORE_FLAGS = -Iexamples/cholesky $(patsubst -I%,-isystem %,$(OPENBLAS_CFLAGS))
