// The one program that runs Stan models, with the model supplied at run time as a compiled library or by stanli.
// It starts before its work is known, reads one request as a line of JSON, and serves it: a chain, or a probe.
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <iostream>

#include "compiled-engine.hpp"
#include "probe/probe.hpp"
#include "sampler/fit.hpp"
#include "stanli/engine.hpp"

namespace fermiac {

static Log chain_log;

static void fit(Engine& engine, const Json& request, unsigned seed, std::ostream* prints) {
  const auto program = engine.construct({});
  const Outputs outputs(*program, request, prints);
  // Counted down, so that no chain shares a stream with a probe's draw.
  program->seed(derive_seed(seed, -request["chain"].GetUint()));
  run_stan(*program, outputs, request, chain_log);
}

static void serve(const char* stanli_path) {
  std::optional<Stanli> stanli;
  // Its compiler takes a moment to start, which a spare host can spend while it waits.
  if (stanli_path) stanli.emplace(stanli_path).translate("");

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
  if (stanli) {
    auto interpreter = std::make_unique<StanliEngine>(*stanli, request["source"], data, seed, prints);
    interpreter->verifies = !fits || request["fit"]["chain"].GetUint() == 1;
    engine = std::move(interpreter);
  } else {
    engine = std::make_unique<CompiledEngine>(request["source"], data, seed, prints);
  }
  if (fits) fit(*engine, request["fit"], seed, prints);
  else Probe(*engine, data, seed, request["probe"]).serve();
}

}  // namespace fermiac

/** The one argument is stanli's library, for that engine. */
int main(int, const char* argv[]) {
#ifdef __linux__
  // With no sandbox, nothing else would end a paused chain whose node was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  std::ios::sync_with_stdio(false);
  try {
    fermiac::serve(argv[1]);
    fermiac::chain_log.flush();
    std::_Exit(0);
  } catch (const std::exception& error) {
    fermiac::chain_log.flush();
    fermiac::fail("stopped", error.what());
  }
}
