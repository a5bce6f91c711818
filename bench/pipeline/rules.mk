bench-peers: $(addprefix $(BENCH)/pipeline-,$(BENCH_OPENCL))
bench-programs: $(BENCH)/pipeline-gears

PIPELINE_COMMON := $(BENCH)/obj/pipeline/pipeline.o $(BENCH_COMMON)

$(BENCH)/pipeline-gears: bench/pipeline/gears.gear $(PIPELINE_COMMON)
$(BENCH)/pipeline-opencl: bench/pipeline/opencl.c bench/common/plain_opencl.c $(PIPELINE_COMMON)
