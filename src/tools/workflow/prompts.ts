// Ready-made instructions for the two usual jobs.
export interface Prompt {
  name: string;
  title: string;
  description: string;
  arguments: { name: string; description: string; required: boolean }[];
  text(args: Record<string, string | undefined>): string;
}

const improveModel: Prompt = {
  name: "improve_model",
  title: "Improve a model on a dataset",
  description: "Iterates on a Stan model against held-out rows, and keeps only changes that beat the noise.",
  arguments: [
    { name: "dataset", description: "A dataset, such as benchmarks/regression_1d", required: true },
    { name: "iterations", description: "The most evaluations to spend (default 5)", required: false },
  ],
  text: ({
    dataset,
    iterations,
  }) => `Find a Stan model with a low held-out NLPD on the dataset ${dataset}, in at most ${iterations || 5} evaluations.

1. Call get_data_summary and get_run_history. Do not repeat a model that is in the history.
2. Look at the training rows with load_dataset in execute_python.
3. Start from stan_data_block with the simplest plausible model. Generate log_lik for the test rows and y_rep for the training rows. Call check_model with the dataset.
4. Call fit_and_evaluate, with what you changed in notes and why in rationale. If converged is false, follow the flags before reading the score.
5. Call check_predictions, and let its misfits choose the next change. Change one thing at a time.
6. Call compare_runs with the best run so far. If they are indistinguishable, keep the simpler model.
7. Stop after two changes in a row that do not help.

End with the best model's code, its NLPD and standard error, what helped and what did not, its report_url and the history_url.`,
};

const analyseUpload: Prompt = {
  name: "analyse_upload",
  title: "Analyse my upload",
  description: "Takes a table from upload to a checked Bayesian answer.",
  arguments: [
    {
      name: "dataset",
      description: "An upload, such as _uploaded/my_data; leave it out to upload one",
      required: false,
    },
    { name: "question", description: "What you want to know", required: false },
  ],
  text: ({
    dataset,
    question,
  }) => `Analyse ${dataset ? `the dataset ${dataset}` : "my data"} with a Bayesian model in Stan. ${question ? `My question: ${question}` : "First ask me what I want to know."}

1. ${dataset ? "Call" : "Use upload_dataset for an attached file or a small table, or give me upload_page from get_upload_instructions. Then call"} get_data_summary. Tell me about missing values or surprises, and drop no row without asking.
2. Choose a likelihood that suits the response and weakly informative priors on its scale. Generate log_lik and y_rep for the training rows.
3. Call sample with the likelihood switched off, then check_predictions, to see that the priors allow the data and little that is absurd.
4. Call sample with the likelihood. If converged is false, follow the flags.
5. Call check_predictions. For each misfit that matters to my question, revise the model and call compare_runs.
6. Use predict for any new cases that I ask about.

End with the answer in plain words with 90% intervals, what the model assumes, any misfit that remains, and the report_url.`,
};

export const PROMPTS = [improveModel, analyseUpload];
