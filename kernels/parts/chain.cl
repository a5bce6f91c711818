/* Decoupled look-back: each tile of a one-pass kernel publishes its sum to later tiles, in a Status.
 *
 * - A status is written and read whole, and holds both its state and its value, so it orders nothing else.
 * - A group takes its tile from a counter once it runs. So it waits only for groups that have started, and
 *   the device need only promise that those go on. OpenCL does not promise that; NVIDIA's devices do. */

/* A status's value covers its own tile, or all the tiles up to and including it. */
enum { STATUS_EMPTY, STATUS_AGGREGATE, STATUS_PREFIX };

#define STATE_SHIFT (STATUS_BITS - 2)

INLINE Status status_of(uint state, Status value) { return (Status)state << STATE_SHIFT | value; }
INLINE uint status_state(Status status) { return (uint)(status >> STATE_SHIFT); }
INLINE Status status_value(Status status) { return status & (((Status)1 << STATE_SHIFT) - 1); }

#if defined WITH_PTX

#if STATUS_BITS == 32
#define STATUS_IN_PTX "b32"
#define STATUS_REGISTER "r"
#else
#define STATUS_IN_PTX "b64"
#define STATUS_REGISTER "l"
#endif

INLINE Status read_status(global Status *at) {
    Status status;
    __asm__ volatile("ld.relaxed.gpu.global." STATUS_IN_PTX " %0, [%1];"
                     : "=" STATUS_REGISTER(status)
                     : "l"(at));
    return status;
}

INLINE void write_status(global Status *at, Status status) {
    __asm__ volatile("st.relaxed.gpu.global." STATUS_IN_PTX " [%0], %1;"
                     :
                     : "l"(at), STATUS_REGISTER(status));
}

#elif STATUS_BITS == 32

INLINE Status read_status(global Status *at) { return atomic_add(at, 0); }
INLINE void write_status(global Status *at, Status status) { atomic_xchg(at, status); }

#else

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
INLINE Status read_status(global Status *at) { return atom_add(at, 0); }
INLINE void write_status(global Status *at, Status status) { atom_xchg(at, status); }

#endif

INLINE uint take_tile(global uint *tiles_taken, local uint *taken) {
    if (item() == 0) *taken = atomic_inc(tiles_taken);
    group_barrier();
    return *taken;
}
