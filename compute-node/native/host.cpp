// The one program that runs Stan models, with the model supplied at run time as a compiled library or by stanli.
// It starts before its work is known, reads one request as a line of JSON, and serves it: a chain, or a probe.
#ifdef __linux__
#include <sys/prctl.h>
#endif
#include <poll.h>

#include <filesystem>
#include <iostream>

#include "compiled-engine.hpp"
#include "probe/probe.hpp"
#include "sampler/fit.hpp"
#include "stanli/engine.hpp"

namespace fermiac {

static Log chain_log;
static std::filesystem::path own_folder;

/** A function of `nutpie/nutpie.cpp`. */
template <typename... Arguments>
static void call_nutpie(const char* name, Arguments... arguments) {
  void* library = dlopen((own_folder / "nutpie.so").c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) fail("sampler_broke", dlerror());
  reinterpret_cast<void (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

static bool has_request() {
  pollfd input{STDIN_FILENO, POLLIN};
  return poll(&input, 1, 0) != 0;
}

static void fit(Engine& engine, const Json& request, unsigned seed, std::ostream* prints) {
  const auto program = engine.construct({});
  const Outputs outputs(*program, request, prints);
  // The chain's number is negated, so that no chain shares a random stream with a probe's draw.
  program->seed(derive_seed(seed, -request["chain"].GetUint()));
  if (!request.HasMember("nutpie")) return run_stan(*program, outputs, request, chain_log);
  call_nutpie<Program&, const Outputs&, const Json&, std::ostream&>("fermiac_run_nutpie", *program, outputs, request,
                                                                    chain_log, find_start);
}

static void serve(const char* stanli_path) {
  std::optional<Stanli> stanli;
  // Start stanli's compiler now, while a spare host is still waiting for its work.
  if (stanli_path) stanli.emplace(stanli_path).translate("");
  if (stanli_path && !has_request()) call_nutpie("fermiac_prepare_nutpie");

  std::string line;
  if (!std::getline(std::cin, line)) return;
  const auto request = parse(line);
  const bool fits = request.HasMember("fit");
  // Only a probe's replies use standard output. Whatever a library prints joins the events, or is dropped.
  Probe::replies = dup(STDOUT_FILENO);
  dup2(fits ? STDERR_FILENO : open("/dev/null", O_WRONLY), STDOUT_FILENO);
  std::ostream* prints = fits && request["fit"]["prints"].GetBool() ? &chain_log : nullptr;
  const std::string data = read_file("in/data.json");
  const unsigned seed = request["seed"].GetUint();
  std::unique_ptr<Engine> engine;
  if (stanli) engine = StanliEngine::for_request(*stanli, request, data, prints);
  else engine = std::make_unique<CompiledEngine>(request["source"], data, seed, prints);
  if (fits) fit(*engine, request["fit"], seed, prints);
  else Probe(*engine, data, seed, request["probe"]).serve();
}

}  // namespace fermiac

/** The only argument, if there is one, is the path of stanli's library. */
int main(int, const char* argv[]) {
#ifdef __linux__
  // With no sandbox, nothing else would end a paused chain whose node was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  std::ios::sync_with_stdio(false);
  fermiac::own_folder = std::filesystem::path(argv[0]).parent_path();
  try {
    fermiac::serve(argv[1]);
    fermiac::chain_log.flush();
    std::_Exit(0);
  } catch (const std::exception& error) {
    fermiac::chain_log.flush();
    fermiac::fail("stopped", error.what());
  }
}
