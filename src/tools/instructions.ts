// What a client is told as it connects. Some clients keep only the first 2,048 characters.
const FIND_DATA = "list_datasets, or upload_dataset / get_upload_instructions for new data; pass on its warnings";

const STAN_STEPS = [
  FIND_DATA,
  "get_data_summary for the columns and a data block that binds; get_run_history for what was tried",
  "Write the model with log_lik and y_rep, and check_model. Try the priors: sample with no likelihood, then check_predictions",
  "fit_and_evaluate, with notes. It cross-validates; give validation for groups or time. Or sample (PSIS-LOO)",
  "Read converged and sampler_diagnostics.flags first. Converged does not mean well fitted",
  "check_predictions and check_priors; revise for what they find",
  "compare_runs before calling one model better; if indistinguishable, keep the simpler",
  "Answer with effects, get_run(expressions) for contrasts, and predict, by level names and with intervals",
  "write_report with the answer, its caveats and the run_ids, and give the user its report_url",
];

const PYTHON_STEPS = [
  FIND_DATA,
  "get_data_summary for the columns",
  "execute_python to plot, analyse and check",
  "Give the user the answer, with the links to its figures and files",
];

export const callOrder = (hasStan: boolean): string[] => (hasStan ? STAN_STEPS : PYTHON_STEPS);

export const instructions = (hasStan: boolean): string =>
  `Fermiac gives you a persistent Python workspace${hasStan ? ", any Python library as tools, and Bayesian modelling in Stan" : " and any Python library as tools"}.

Asked about data, carry out all these steps unasked:
${callOrder(hasStan)
  .map((step, index) => `${index + 1}. ${step}`)
  .join("\n")}
Never paste a dataset into a call${hasStan ? ": a model's own data block decides what is loaded" : ""}.

Python: execute_python keeps variables and files between calls, imports np, pd, plt and the like for you, and has load_dataset(name)${hasStan ? ", load_run(run_id)" : ""} and save_dataset(name, df). upload_file brings in any file, such as a table to clean; list_files finds earlier workspaces and their files. inspect_library and call_function reach any library; an object_id stands for its object in later calls.

A result with status "running" is still at work: call wait_job(job_id), and do not repeat the call. An error's message names the cause, and its hint the next step.`;
