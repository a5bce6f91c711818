#include "base/cpu_count.h"

#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OTHER_MOUNT "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define V2_MOUNT(top, folder) "30 22 0:26 " top " " folder " rw,nosuid shared:4 - cgroup2 cgroup2 rw\n"
#define V1_MOUNT(top, folder, controllers)                                                                   \
    "31 22 0:27 " top " " folder " rw - cgroup cgroup rw," controllers "\n"

/* A made-up file system, fresh for each test. */
static char root[PATH_MAX];

static int make_root(void **state) {
    (void)state;
    snprintf(root, sizeof root, "%s/gears-cgroup-XXXXXX", P_tmpdir);
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static int remove_root(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void describe_process(const char *groups, const char *mounts) {
    put("proc/self/cgroup", groups);
    put("proc/self/mountinfo", mounts);
}

static void put_v1_quota(const char *folder, const char *quota) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/cpu.cfs_quota_us", folder);
    put(name, quota);
    snprintf(name, sizeof name, "%s/cpu.cfs_period_us", folder);
    put(name, "50000\n");
}

static void missing_or_damaged_files_mean_no_quota(void **state) {
    (void)state;
    assert_int_equal(cpu_quota(root), 0);
    put("cg/cpu.max", "100000 100000\n");
    describe_process("nonsense\n0:\n\n", V2_MOUNT("/", "/cg"));
    assert_int_equal(cpu_quota(root), 0);
    describe_process("0::/\n", "\n1 - cgroup2\n - cgroup2 a b\n" OTHER_MOUNT);
    assert_int_equal(cpu_quota(root), 0);
}

static void a_v2_quota_is_rounded_up(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int cpus;
    } cases[] = {{"200000 100000\n", 2},
                 {"200001 100000\n", 3},
                 {"1000 100000\n", 1},
                 {"max 100000\n", 0},
                 {"100000 0\n", 0},
                 {"100000\n", 0},
                 {"", 0},
                 {"9223372036854775807 1\n", 0}};
    describe_process("0::/job\n", OTHER_MOUNT V2_MOUNT("/", "/cg"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put("cg/job/cpu.max", cases[i].text);
        assert_int_equal(cpu_quota(root), cases[i].cpus);
    }
}

static void the_tightest_v2_ancestor_counts(void **state) {
    (void)state;
    describe_process("0::/a/b/c\n", V2_MOUNT("/", "/sys/cg"));
    put("sys/cpu.max", "100000 100000\n");
    put("sys/cg/a/sibling/cpu.max", "100000 100000\n");
    put("sys/cg/a/b/cpu.max", "max 100000\n");
    put("sys/cg/a/b/c/cpu.max", "800000 100000\n");
    assert_int_equal(cpu_quota(root), 8);
    put("sys/cg/a/cpu.max", "300000 100000\n");
    assert_int_equal(cpu_quota(root), 3);
}

static void v1_reads_only_the_cpu_controller(void **state) {
    (void)state;
    describe_process("5:cpuset:/set\n4:cpuacct,cpu:/a/b\n3:memory:/other\n",
                     V1_MOUNT("/", "/cg/cpuset", "cpuset") V1_MOUNT("/", "/cg/cpu", "cpu,cpuacct"));
    put_v1_quota("cg/cpuset/a/b", "50000\n");
    put_v1_quota("cg/cpu/set", "50000\n");
    put_v1_quota("cg/cpu/a/b", "-1\n");
    assert_int_equal(cpu_quota(root), 0);
    put_v1_quota("cg/cpu/a", "175000\n");
    assert_int_equal(cpu_quota(root), 4);
}

static void a_container_sees_its_own_group_at_the_mount(void **state) {
    (void)state;
    put("cg/cpu.max", "500000 100000\n");
    describe_process("0::/\n", V2_MOUNT("/", "/cg"));
    assert_int_equal(cpu_quota(root), 5);
    put_v1_quota("cg/cpu", "150000\n");
    put_v1_quota("cg/cpu/inner", "100000\n");
    describe_process("4:cpu:/docker/abc\n", V1_MOUNT("/docker/abc", "/cg/cpu", "cpu"));
    assert_int_equal(cpu_quota(root), 3);
    describe_process("4:cpu:/docker/abc/inner\n", V1_MOUNT("/docker/abc", "/cg/cpu", "cpu"));
    assert_int_equal(cpu_quota(root), 2);
    describe_process("4:cpu:/elsewhere\n", V1_MOUNT("/docker/abc", "/cg/cpu", "cpu"));
    assert_int_equal(cpu_quota(root), 3);
}

static void with_both_versions_the_tighter_counts(void **state) {
    (void)state;
    describe_process("4:cpu:/old\n0::/new\n", V1_MOUNT("/", "/cg/cpu", "cpu") V2_MOUNT("/", "/cg/unified"));
    put_v1_quota("cg/cpu/old", "200000\n");
    put("cg/unified/new/cpu.max", "600000 100000\n");
    assert_int_equal(cpu_quota(root), 4);
    put("cg/unified/new/cpu.max", "200000 100000\n");
    assert_int_equal(cpu_quota(root), 2);
}

static void the_count_follows_the_affinity_mask(void **state) {
    (void)state;
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) skip();
    assert_in_range(cpu_count(), 1, CPU_COUNT(&allowed));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one)) skip();
    const int count = cpu_count();
    sched_setaffinity(0, sizeof allowed, &allowed);
    assert_int_equal(count, 1);
}

#define tree_test(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        tree_test(missing_or_damaged_files_mean_no_quota),
        tree_test(a_v2_quota_is_rounded_up),
        tree_test(the_tightest_v2_ancestor_counts),
        tree_test(v1_reads_only_the_cpu_controller),
        tree_test(a_container_sees_its_own_group_at_the_mount),
        tree_test(with_both_versions_the_tighter_counts),
        cmocka_unit_test(the_count_follows_the_affinity_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
