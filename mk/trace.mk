# gears-trace, with its page embedded.

TRACE_TOOL := src/tools/gears-trace
TRACE_PAGE := $(BUILD)/obj/$(TRACE_TOOL)/page
TRACE_PAGE_OBJECTS := $(addprefix $(TRACE_PAGE)/,html.o css.o js.o)
TRACE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(TRACE_TOOL)/*.c) src/base/block.c src/trace/format.c src/trace/json.c)

tools: $(BUILD)/bin/gears-trace

$(TRACE_PAGE)/html.c: $(TRACE_TOOL)/page/page.html
$(TRACE_PAGE)/css.c: $(TRACE_TOOL)/page/page.css
$(TRACE_PAGE)/js.c: $(patsubst %,$(TRACE_TOOL)/page/%.js,model timeline panels view)
$(TRACE_PAGE_OBJECTS:.o=.c): $(TRACE_PAGE)/%.c: mk/embed.pl
	@mkdir -p $(@D)
	cat $(filter-out %.pl,$^) | perl mk/embed.pl page_$* /dev/stdin >$@

$(TRACE_PAGE_OBJECTS): %.o: %.c $(SETTINGS)
	$(CC) $(LIBRARY_CFLAGS) -c $< -o $@

$(BUILD)/bin/gears-trace: $(TRACE_OBJECTS) $(TRACE_PAGE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LINK_FLAGS) $^ -lm -o $@
