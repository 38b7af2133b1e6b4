// Ready-made instructions for the usual jobs.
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
  description: "Iterates on a Stan model against held-out rows or folds, and keeps only changes that beat the noise.",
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
5. Call check_predictions and check_priors, and let what they find choose the next change. Change one thing at a time.
6. Call compare_runs with the best run so far. If they are indistinguishable, keep the simpler model.
7. Stop after two changes in a row that do not help.
8. Call write_report with the best run and its nearest rivals: the model, its NLPD and standard error, what helped and what did not.

End with a short summary, the report_url and the history_url.`,
};

function analyseUpload(hasStan: boolean): Prompt {
  const steps = hasStan
    ? `2. Choose a likelihood that suits the response, and weakly informative priors on its scale. Start from stan_data_block. Generate log_lik for the test rows, and y_rep and the expected value mu for the training rows. Call check_model.
3. Call sample with the likelihood switched off, then check_predictions, to see that the priors allow the data and little that is absurd.
4. Call fit_and_evaluate, which cross-validates, with notes that name the model. If the rows come in groups or in time order, say so in validation. If converged is false, follow the flags.
5. Call check_predictions and check_priors. Revise the model for each misfit or conflict that matters to my question.
6. Call compare_runs on the models, with a simpler one among them. If they are indistinguishable, keep the simpler.
7. Call effects for how the response changes with each column that I ask about. Call get_run with expressions for contrasts, and predict for new cases.
8. Call write_report with the runs. Give the answer first, in plain words with level names and 90% intervals, then the plots as ![caption](plot_url), what the model assumes, and any misfit that remains.

End with the answer in a few sentences, and the report_url.`
    : `2. Call execute_python: load_dataset gives the table. Plot it, fit what suits my question, and check the fit.
3. Give the answer first, in plain words with its uncertainty, then the links to the plots, and what the analysis assumes.`;
  return {
    name: "analyse_upload",
    title: "Analyse my upload",
    description: `Takes a table from upload to a checked answer${hasStan ? " and a report" : ""}.`,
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
    }) => `Analyse ${dataset ? `the dataset ${dataset}` : "my data"} ${hasStan ? "with a Bayesian model in Stan" : "in Python"}. ${question ? `My question: ${question}` : "First ask me what I want to know."}

1. ${dataset ? "Call" : "Use upload_dataset for an attached file or a small table, or give me upload_page from get_upload_instructions. Then call"} get_data_summary. Tell me about missing values or surprises, and drop no row without asking.
${steps}`,
  };
}

export const prompts = (hasStan: boolean): Prompt[] => [...(hasStan ? [improveModel] : []), analyseUpload(hasStan)];
