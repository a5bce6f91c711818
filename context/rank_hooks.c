#include "context/rank_hooks.h"

#include "context/forewarner.h"

const RankHooks *rank_hooks;
const Forewarner *forewarner;
