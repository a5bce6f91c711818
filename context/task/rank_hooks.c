#include "context/task/rank_hooks.h"

#include "context/task/fail_fast.h"

const RankHooks *rank_hooks;
const FailFastHooks *fail_fast;
