export const CALL_ORDER = [
  "list_datasets, or get_upload_instructions / upload_dataset for new data",
  "get_data_summary: the columns, the response, and a Stan data block that will bind",
  "get_run_history: what has been tried on a dataset",
  "check_model: syntax and binding, in a moment",
  "fit_and_evaluate on any dataset (held-out or cross-validated NLPD), or sample on any data (PSIS-LOO)",
  "read converged and sampler_diagnostics.flags before believing a score",
  "check_predictions for misfit; compare_runs before calling one model better; predict for new data",
];

export const INSTRUCTIONS = `Fermiac gives you a persistent Python workspace, any Python library as tools, and Bayesian modelling in Stan.

Stan, in this order:
${CALL_ORDER.map((step, index) => `${index + 1}. ${step}`).join("\n")}
The model's own data block decides what is loaded, so never paste a dataset into a call. Give the user report_url.

Python: execute_python keeps variables and files between calls, imports np, pd, plt and the like for you, and has load_dataset(name), save_dataset(name, df) and load_run(run_id). upload_file brings in any file, such as a table to clean; list_files finds earlier work. inspect_library and call_function reach any library; an object_id stands for its object in later calls.

A result with status "running" is still at work: call wait_job(job_id), and do not repeat the call. An error's message names the cause, and its hint the next step.`;
