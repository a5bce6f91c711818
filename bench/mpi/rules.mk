# Without MPI none of these is built, and the driver says so.

ifneq ($(MPI_LIBS),)

STARPU_MPI := $(if $(STARPU),$(shell name=$(STARPU:starpu-%=starpumpi-%); pkg-config --exists $$name && echo $$name))
MPI_EXCHANGE := $(BENCH)/obj/mpi/exchange.o $(BENCH_COMMON)

bench-peers: $(BENCH)/mpi-plain $(if $(STARPU_MPI),$(BENCH)/mpi-starpu)
bench-programs: $(BENCH)/mpi-gears $(BENCH)/mpi-footprint

$(BENCH)/mpi-gears $(BENCH)/mpi-footprint: $(BENCH)/mpi-%: bench/mpi/%.gear $(MPI_EXCHANGE) $(MPI_TOOLCHAIN)
	$(GEARS_CC) --mpi $(BENCH_FLAGS) $(filter %.gear $(MPI_EXCHANGE),$^) $(LDFLAGS) -o $@

$(BENCH)/mpi-plain: bench/mpi/plain.c $(MPI_EXCHANGE)
	$(CC) $(BENCH_CFLAGS) $(MPI_INCLUDES) $(BENCH_INPUTS) $(MPI_LIBS)

$(BENCH)/mpi-starpu: bench/mpi/starpu.c $(MPI_EXCHANGE)
	$(CC) $(BENCH_CFLAGS) $(MPI_INCLUDES) $(STARPU_CFLAGS) $(BENCH_INPUTS) \
		$(shell pkg-config --libs $(STARPU_MPI)) $(MPI_LIBS)

endif
