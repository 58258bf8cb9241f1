// The keys of Runtime::traits. A switch is 1 when on, 0 when turned off, and absent when nothing says.
#pragma once

namespace cpulens::trait {

// Any runtime.
inline constexpr const char* kMusl = "musl";
inline constexpr const char* kObservedCpus = "observed_cpus";

// Java options.
inline constexpr const char* kContainerSupport = "container_support";
inline constexpr const char* kUseShares = "use_shares";
inline constexpr const char* kPreferQuota = "prefer_quota";
inline constexpr const char* kCollector = "collector";  // A Collector.
inline constexpr const char* kGcThreads = "gc_threads";
inline constexpr const char* kForkJoin = "fork_join";
inline constexpr const char* kCompilersTuned = "compilers_tuned";
inline constexpr const char* kToolOptionsSet = "tool_options_set";
inline constexpr const char* kCompilerThreads = "compiler_threads";  // sun.ci.threads.

// Strings in libjvm.so. All are present once the library has been read.
inline constexpr const char* kMarkContainers = "mark_containers";
inline constexpr const char* kMarkV2 = "mark_v2";
inline constexpr const char* kMarkPreferFlag = "mark_prefer_flag";
inline constexpr const char* kMarkSharesFlag = "mark_shares_flag";
inline constexpr const char* kMarkOptionalCpuset = "mark_optional_cpuset";
inline constexpr const char* kMarkControllersFile = "mark_controllers_file";
inline constexpr const char* kMarkAncestors = "mark_ancestors";

// Go.
inline constexpr const char* kContainerMaxProcs = "containermaxprocs";
inline constexpr const char* kUpdateMaxProcs = "updatemaxprocs";
inline constexpr const char* kGodebugFromEnv = "godebug_from_env";
inline constexpr const char* kGomaxprocsExists = "gomaxprocs_exists";
inline constexpr const char* kAutomaxprocs = "automaxprocs";  // 1 in use, 0 linked but perhaps never called.

// Node, when its libuv may be another than the one that official builds bundle.
inline constexpr const char* kSharedLibuv = "shared_libuv";
inline constexpr const char* kHasAvailableParallelism = "has_available_parallelism";

// .NET compiled ahead of time, which began with 7.
inline constexpr const char* kNativeAot = "native_aot";

// Ray.
inline constexpr const char* kInKubernetes = "in_kubernetes";
inline constexpr const char* kUsePythonCount = "use_python_count";
inline constexpr const char* kRayHead = "ray_head";

// Erlang's +S and +SP.
inline constexpr const char* kSchedulers = "schedulers";
inline constexpr const char* kSchedulersOnline = "schedulers_online";
inline constexpr const char* kSchedulersPercent = "schedulers_percent";
inline constexpr const char* kOnlinePercent = "online_percent";

// From the version of erts, and strings in beam.smp.
inline constexpr const char* kSwapsQuota = "swaps_quota";
inline constexpr const char* kMarkPlainMountinfo = "mark_plain_mountinfo";
inline constexpr const char* kMarkOwnV2Path = "mark_own_v2_path";

// Rust.
inline constexpr const char* kNumCpusCrate = "num_cpus_crate";

// OpenMP.
inline constexpr const char* kBindsThreads = "binds_threads";

// OpenBLAS.
inline constexpr const char* kMaxThreads = "max_threads";

}  // namespace cpulens::trait
