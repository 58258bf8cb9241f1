#include "sources/manifests/container.h"

#include "host/status_macros.h"
#include "runtimes/images.h"
#include "runtimes/kinds.h"
#include "runtimes/typed.h"
#include "sources/manifests/written_command.h"
#include "sources/manifests/written_launch.h"

namespace cpulens {
namespace {

absl::Status AskForAnnotation(const char* doubt, const WrittenContainer& container) {
  return absl::NotFoundError(absl::StrCat(doubt, ": annotate the pod with cpulens/runtime.",
                                          container.identity.container, ", as in ", kExampleRuntime, " or none"));
}

// From its image or its Ray group, so that its command may still run something else.
bool IsRuntimeGuessed(const WrittenContainer& container, const std::optional<KnownImage>& image) {
  if (container.note_is_its_own) return false;
  if (container.ray) return !container.ray->args;
  return image && (image->runtime || container.runtime_note != "none");
}

// A language's image is there for programs in that language, whatever they are called. A server's image is also used
// for its shell, above all by init containers. A Ray group's own script may or may not pass on KubeRay's count.
bool MayStartRuntime(Runs runs, const WrittenContainer& container, const std::optional<KnownImage>& image) {
  if (runs == Runs::kAnotherRuntime || container.ray || !image) return false;
  return !image->is_server || (runs == Runs::kAScript && container.manifest.kind != ContainerKind::kInit);
}

// Nothing for a container that has none. The pod's annotation gives way to an image that is known for another runtime.
absl::StatusOr<std::optional<Runtime>> ChooseRuntime(const WrittenContainer& container,
                                                     const std::optional<KnownImage>& image) {
  const std::string& note = container.runtime_note;
  if (note == "none" && (container.note_is_its_own || !image)) return std::nullopt;
  if (!note.empty() && note != "none") {
    auto noted = ParseRuntime(note);
    // A name alone stands for all its releases.
    if (auto any = ParseRuntime(note + "@unknown"); !noted.ok() && any.ok()) noted = std::move(any);
    if (!noted.ok())
      return absl::InvalidArgumentError(
          absl::StrCat("cannot use its annotation \"", note, "\": ", noted.status().message()));
    const bool same = image && image->runtime && image->runtime->name == noted->name;
    noted->musl = noted->musl || IsMuslTag(BaseName(container.manifest.image));
    noted->version_source = "its annotation";
    if (container.note_is_its_own || !image || same) return *std::move(noted);
  }
  const bool is_ray = image && image->runtime && KindOf(*image->runtime).processes.started_by_kuberay;
  if (container.ray && !(is_ray && !image->runtime->version.empty())) {
    return Runtime{"ray", VersionInTag(KindOf("ray"), container.ray->version), "its rayVersion"};
  }
  if (image) return image->runtime;
  return AskForAnnotation("its runtime is not known", container);
}

ContainerFacts SetUpAsWritten(const WrittenContainer& container, const CheckOptions& options,
                              const std::vector<Runtime>& runtimes) {
  const Manifest& manifest = container.manifest;
  Description description = options.node;
  description.spec = manifest.spec;
  description.pod_limit = manifest.pod_level.limit;
  if (manifest.privileged && !options.namespace_given) description.cgroup_namespace = CgroupNamespace::kHost;
  ContainerFacts facts = SetUp(description, runtimes.empty() ? std::nullopt : std::optional(runtimes[0]));
  for (size_t i = 1; i < runtimes.size(); ++i) facts.runtimes.push_back({{runtimes[i]}, facts.runtimes[0].settings});
  facts.identity = container.identity;
  facts.manifest = manifest;
  facts.manifest.older_than_limits = true;
  return facts;
}

// An annotation is its owner's word. A tag that names a version says more than a recording of another tag.
const SeenImage* FindSeen(const WrittenContainer& container, bool image_known, const SeenImages& seen) {
  if (!container.runtime_note.empty() && (container.note_is_its_own || !image_known)) return nullptr;
  const SeenImage* same = seen.FindSame(container);
  return same != nullptr || image_known || container.ray ? same : seen.FindOtherTag(container);
}

// A container's runtimes, configured as it is written.
struct Launched {
  std::vector<Runtime> runtimes;
  std::vector<std::string> doubts;  // One for each.
  std::vector<std::string> assumptions;

  void Add(Runtime runtime, WrittenLaunch launch) {
    runtimes.push_back(std::move(runtime));
    doubts.push_back(std::move(launch.doubt));
    assumptions.insert(assumptions.end(), launch.assumptions.begin(), launch.assumptions.end());
  }
};

Launched LaunchAsSeen(const WrittenContainer& container, const SeenImage& seen, bool image_known) {
  Launched launched{.assumptions = {absl::StrCat("what ", seen.image, " runs in a recording")}};
  for (const SeenRuntime& one : seen.runtimes) {
    Runtime runtime = one.runtime;
    if (container.ray && KindOf(runtime).processes.started_by_kuberay) runtime.resources = container.ray->resources;
    // The recording has what would otherwise be assumed.
    std::string doubt = ConfigureAsWritten(container, {}, image_known, &one, runtime).doubt;
    launched.Add(std::move(runtime), {.doubt = std::move(doubt)});
  }
  return launched;
}

absl::StatusOr<Launched> LaunchAsNamed(const WrittenContainer& container, const std::optional<KnownImage>& image,
                                       const CheckOptions& options) {
  ASSIGN_OR_RETURN(std::optional<Runtime> runtime, ChooseRuntime(container, image));
  Launched launched;
  const Runs runs = IsRuntimeGuessed(container, image) ? ReadCommand(container, runtime ? &*runtime : nullptr).runs
                                                       : Runs::kEntrypoint;
  if (runs == Runs::kOnlyTools && !container.ray) return launched;
  if (runs != Runs::kEntrypoint && runs != Runs::kTheRuntime) {
    if (!runtime || !MayStartRuntime(runs, container, image))
      return AskForAnnotation("its command may run something other than its image's runtime", container);
    launched.assumptions.push_back(absl::StrCat("that its command starts ", KindOf(*runtime).names.title));
  }
  if (!runtime) return launched;
  auto build = options.node.launch.build;
  if (image) build.insert(image->build.begin(), image->build.end());
  if (container.ray) runtime->resources = container.ray->resources;
  WrittenLaunch launch = ConfigureAsWritten(container, build, image.has_value(), nullptr, *runtime);
  if (!image) launch.assumptions.emplace_back("an image that sets no count of its own");
  launched.Add(*std::move(runtime), std::move(launch));
  return launched;
}

absl::StatusOr<Launched> LaunchContainer(const WrittenContainer& container, const std::optional<KnownImage>& image,
                                         const CheckOptions& options) {
  // Arguments alone go to the entrypoint, which for a well-known image runs them.
  const bool runs_command = (container.replaces_entrypoint || image) && !container.ray && !container.note_is_its_own;
  if (runs_command && ReadCommand(container, nullptr).runs == Runs::kOnlyTools) return Launched();
  const SeenImage* seen = FindSeen(container, image.has_value(), options.seen);
  return seen != nullptr ? LaunchAsSeen(container, *seen, image.has_value()) : LaunchAsNamed(container, image, options);
}

}  // namespace

DescribedContainer DescribeWritten(const WrittenContainer& container, const CheckOptions& options) {
  InManifest in_manifest{container.source, container.subject, {}, container.env.own.names, container.states_namespace};
  const auto cannot_judge = [&](const std::string& reason) {
    return DescribedContainer{.facts = {container.identity}, .in_manifest = in_manifest, .unknown = reason};
  };
  if (!container.fault.empty()) return cannot_judge(container.fault);
  const auto image = RecogniseImage(container.manifest.image);
  const auto found = LaunchContainer(container, image, options);
  Launched launch = found.value_or(Launched());
  if (!launch.runtimes.empty() && !container.sandbox.empty()) return cannot_judge(container.sandbox);
  in_manifest.assumptions = std::move(launch.assumptions);
  return {SetUpAsWritten(container, options, launch.runtimes),
          NodeModel(options.node.formula),
          std::move(in_manifest),
          OwnFile{container.env.own, image.has_value(), container.deployed},
          std::string(found.status().message()),
          std::move(launch.doubts)};
}

}  // namespace cpulens
