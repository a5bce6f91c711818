#include "device/queue/commands.h"

#include "base/memory.h"

Command *command_create(CommandKind kind, size_t most_accesses, size_t plan_bytes) {
    Command *command =
        memory_resize(NULL, sizeof *command + most_accesses * sizeof(CommandAccess) + plan_bytes);
    *command = (Command){.number = UINT64_MAX, .kind = kind, .parts = 1};
    command->plan = command->accesses + most_accesses;
    return command;
}

void command_touch_buffer(Command *command, const DeviceInfo *info, CommandAccess access) {
    if (!info->shares_buffers) {
        access.span = (Span){0, access.buffer->bytes};
        access.pitch = NO_PITCH;
        access.stride = 0;
    }
    access.buffer->users++;
    command->accesses[command->access_count++] = access;
}

static Block block_at(const CommandAccess *access, Span span) {
    return (Block){span.offset, span.bytes, access->pitch};
}

void command_touch_host(Command *command, CommandAccess access) {
    residency_begin_transit(access.host, block_at(&access, access.span), access.writes);
    command->accesses[command->access_count++] = access;
}

void command_free(Command *command, bool has_failed) {
    for (const CommandAccess *each = command->accesses; each < command->accesses + command->access_count;
         each++) {
        if (each->buffer)
            each->buffer->users--;
        else if (!has_failed || !each->writes)
            residency_end_transit(each->host, each->writes);
    }
    memory_free(command);
}

static Span from_part(const CommandAccess *access, size_t part) {
    size_t skipped = part * access->stride;
    return (Span){access->span.offset + skipped, access->span.bytes - skipped};
}

Span access_part(const CommandAccess *access, size_t part) {
    Span span = from_part(access, part);
    if (!access->stride || span.bytes <= access->stride) return span;
    const size_t row = access->pitch.row, gap = row ? row - 1 - (span.bytes - 1) % row : 0;
    return (Span){span.offset, access->stride - gap};
}

static bool is_met(const CommandAccess *earlier, size_t part, const CommandAccess *later) {
    const Span rest = from_part(earlier, part);
    if (!spans_meet(rest, later->span)) return false;
    if (!earlier->pitch.row && !later->pitch.row) return true;
    const Block one = block_at(earlier, rest), other = block_at(later, later->span);
    return blocks_overlap(&one, &other);
}

bool command_conflicts_with(const Command *command, const CommandAccess *access) {
    for (const CommandAccess *each = command->accesses; each < command->accesses + command->access_count;
         each++)
        if (each->buffer == access->buffer && each->host == access->host &&
            (each->writes || access->writes) && is_met(each, command->finished, access))
            return true;
    return false;
}
