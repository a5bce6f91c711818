#include "context/task/rank_hooks.h"

const RankHooks *rank_hooks;
