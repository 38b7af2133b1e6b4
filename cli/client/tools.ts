// Made from the tool table by `npm run generate`.

export interface Tools {
  get_capabilities: {
    input: {[k: string]: never};
    output: {
      status: "ok";
      server: string;
      version: string;
      tools: string[];
      default_sampling_config: {[k: string]: unknown};
      sampling_note: string;
      log_lik_contract: string;
      http_upload_url: string | null;
      limits: {[k: string]: number};
      nodes: {id: string; name: string; cores: number; [k: string]: unknown}[];
      recommended_call_order: string[];
    };
  };
  wait_job: {input: {job_id: string}; output: {[k: string]: unknown}};
  cancel_job: {
    input: {job_id: string};
    output: {status: "ok"; job_id: string; cancelled: boolean; state: "running" | "done" | "error" | "cancelled"};
  };
  list_jobs: {
    input: {[k: string]: never};
    output: {
      status: "ok";
      jobs: {
        job_id: string;
        tool: string;
        status: "running" | "done" | "error" | "cancelled";
        created_at: string;
        ended_at?: string;
        progress?: {stage: string; message?: string; fraction?: number; [k: string]: unknown};
      }[];
    };
  };
  list_datasets: {
    input: {[k: string]: never};
    output: {
      status: "ok";
      datasets: string[];
      tiers: {[k: string]: "staged" | "uploaded"};
      uploaded: string[];
      uploaded_tiers: {[k: string]: "staged" | "uploaded"};
      shared_with?: {[k: string]: string[]};
      pending?: {dataset: string; job_id: string}[];
      problems?: {[k: string]: string};
    };
  };
  get_data_summary: {
    input: {dataset: string};
    output: {
      status: "ok";
      dataset: string;
      tier: "staged" | "uploaded";
      has_test: boolean;
      n_train: number;
      n_test: number | null;
      response_cols: string[];
      sealed_cols?: {[k: string]: string};
      max_evaluations?: number;
      stan_data_block: string;
      remarks?: string[];
      suggested_read?: {[k: string]: unknown};
      columns: {
        [k: string]: {
          type: "integer" | "real" | "boolean" | "date" | "text";
          n_missing: number;
          min?: number | null;
          max?: number | null;
          mean?: number | null;
          sd?: number | null;
          n_infinite?: number;
          earliest?: string;
          latest?: string;
          n_levels?: number;
          ordered?: boolean;
          levels?: string[];
          warning?: string;
        };
      };
      dataset_md: string;
      train_url: string;
    };
  };
  get_upload_instructions: {
    input: {name?: string};
    output: {
      status: "ok";
      upload_url_template: string;
      method: "POST";
      fields: {[k: string]: string};
      example_curl: string;
      upload_page: string;
      limits: string;
      staging: string;
    };
  };
  upload_dataset: {
    input: {
      name: string;
      csv?: string;
      file?: {download_url: string; file_id: string; mime_type?: string; file_name?: string; [k: string]: unknown};
      dataset_md?: string;
      read?: {[k: string]: unknown};
      expected_rows?: number;
    };
    output: {
      status: "ok";
      tier: "uploaded" | "staged";
      dataset: string;
      n_train: number;
      train_columns: string[];
      sha256: string;
      response_cols: string[];
      remarks?: string[];
      warnings?: string[];
      suggested_read?: {[k: string]: unknown};
      replaced?: {n_train: number; response_cols: string[]; sha256: string; notes_kept: boolean};
      [k: string]: unknown;
    };
  };
  share_dataset: {
    input: {
      dataset: string;
      /**
       * @maxItems 200
       */
      users: string[];
    };
    output: {status: "ok"; dataset: string; users: string[]; shared_as: string};
  };
  list_runs: {
    input: {dataset?: string; query?: string; before?: number};
    output: {
      status: "ok";
      runs: {
        run_id: string;
        kind: "sample" | "evaluation" | "prediction";
        status: "ok" | "error";
        created_at: string;
        dataset: string | null;
        notes?: string;
        parent_run_id?: string;
        converged?: boolean | null;
        nlpd?: number;
        runtime_sec?: number;
        engine_check?: "pending" | "agreed" | "disagreed" | "not_needed" | "not_checked";
        replaced_by?: string;
        error?: string;
        bytes?: number;
      }[];
      next: number | null;
    };
  };
  search: {input: {query: string}; output: {results: {id: string; title: string; url: string; text: string}[]}};
  fetch: {
    input: {id: string};
    output: {id: string; title: string; url: string; text: string; metadata: {[k: string]: unknown}};
  };
  check_model: {
    input: {
      stan_code: string;
      dataset?: string;
      data?: {[k: string]: unknown};
      columns?: {
        [k: string]:
          | string
          | string[]
          | {
              column?: string;
              /**
               * @minItems 1
               */
              levels: (string | number)[];
              formula?: never;
            }
          | {formula: string; column?: never; levels?: never};
      };
      data_from?: string;
      workspace?: string;
      drop_missing?: boolean;
    };
    output: {
      status: "ok";
      has_log_lik: boolean;
      log_lik_length_expr: string | null;
      warnings: string[];
      binds?: boolean;
      bound_columns?: {[k: string]: string | string[]};
      levels?: {[k: string]: string[]};
      n_dropped?: number;
    };
  };
  sample: {
    input: {
      stan_code: string;
      data?: {[k: string]: unknown};
      columns?: {
        [k: string]:
          | string
          | string[]
          | {
              column?: string;
              /**
               * @minItems 1
               */
              levels: (string | number)[];
              formula?: never;
            }
          | {formula: string; column?: never; levels?: never};
      };
      drop_missing?: boolean;
      data_from?: string;
      workspace?: string;
      dataset?: string;
      response?: string | string[];
      /**
       * @default {}
       */
      config?: {
        /**
         * @default 4
         */
        chains?: number;
        iter_warmup?: number;
        /**
         * @default 1000
         */
        iter_sampling?: number;
        /**
         * @default 42
         */
        seed?: number;
        adapt_delta?: number;
        max_treedepth?: number;
        /**
         * @default 1
         */
        thin?: number;
        inits?: number | {[k: string]: unknown} | {[k: string]: unknown}[];
        metric?: "diag_e" | "dense_e" | "unit_e";
        /**
         * @default 900
         */
        max_runtime_sec?: number;
        /**
         * @default "nuts"
         */
        method?: "nuts" | "optimize" | "laplace" | "pathfinder";
        /**
         * @default "auto"
         */
        engine?: "auto" | "cmdstan" | "stanli";
        /**
         * @default "auto"
         */
        sampler?: "auto" | "stan" | "nutpie";
        threads_per_chain?: number;
      };
      notes?: string;
    };
    output: {
      status: "ok";
      run_id: string;
      runtime_sec: number;
      engine: "cmdstan" | "stanli";
      engine_reason: string;
      compile_cached: boolean;
      sampler?: "stan" | "nutpie";
      attempts?: {
        sampler: "stan" | "nutpie";
        settings: {
          iter_warmup: number;
          iter_sampling: number;
          thin: number;
          adapt_delta: number;
          max_treedepth: number;
          metric?: "diag_e" | "dense_e" | "unit_e";
        };
        seconds: number;
        outcome:
          | "converged"
          | "diverged"
          | "too_short"
          | "stuck"
          | "several_modes"
          | "disagreed"
          | "crashed"
          | "out_of_time"
          | "other_mode_seen"
          | "finished";
      }[];
      param_summary: {
        [k: string]: {
          label?: string;
          inputs?: {[k: string]: unknown};
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          q5: number | "NaN" | "Infinity" | "-Infinity";
          q50: number | "NaN" | "Infinity" | "-Infinity";
          q95: number | "NaN" | "Infinity" | "-Infinity";
          lower?: number | "NaN" | "Infinity" | "-Infinity";
          upper?: number | "NaN" | "Infinity" | "-Infinity";
        };
      };
      param_summary_omitted?: {[k: string]: number};
      r_hat_max: number | "NaN" | "Infinity" | "-Infinity" | null;
      n_divergences: number | null;
      ess_bulk_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      ess_tail_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      converged: boolean | null;
      sampler_diagnostics: {
        per_chain: {
          chain: number;
          n_divergences: number;
          n_max_treedepth: number;
          e_bfmi: number | "NaN" | "Infinity" | "-Infinity";
          step_size: number | "NaN" | "Infinity" | "-Infinity";
          mean_accept_stat: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        worst_parameters: {
          name: string;
          label?: string;
          r_hat: number | "NaN" | "Infinity" | "-Infinity";
          ess_bulk: number | "NaN" | "Infinity" | "-Infinity";
          ess_tail: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        flags: string[];
      };
      loo?: {
        elpd: number;
        se: number;
        p_loo: number;
        n_high_k: number;
        mcse: number;
        max_k: number | "NaN" | "Infinity" | "-Infinity";
        n?: number;
        n_moment_matched?: number;
        comparable?: boolean;
        by_group?: boolean;
        time_column?: string;
      };
      no_loo?: string;
      nlpd?: number;
      nlpd_se?: number | null;
      nlpd_mcse?: number;
      density_check?: {
        status: "passed" | "failed" | "not_checked";
        method: "proof" | "numerical";
        reason?: string;
        row?: number;
        total?: number;
      };
      validation?: {
        scheme: "random" | "group" | "time" | "fold_col";
        column?: string;
        horizon?: number;
        n_folds: number;
        n_units: number;
        folds_id: string;
        time_column?: string;
        folds: {n_test: number; nlpd: number | null; converged: boolean | null; problem?: string}[];
      };
      expressions?: {
        [k: string]: {
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          lower: number | "NaN" | "Infinity" | "-Infinity";
          upper: number | "NaN" | "Infinity" | "-Infinity";
          p_positive: number;
          label?: string;
        };
      };
      improved?: boolean;
      engine_check?: "pending" | "agreed" | "disagreed" | "not_needed" | "not_checked";
      replaced_by?: string;
      logs_path: string;
      samples_path: string;
      logs_url: string;
      samples_url: string;
      report_url: string;
      [k: string]: unknown;
    };
  };
  fit_and_evaluate: {
    input: {
      stan_code: string;
      data?: {[k: string]: unknown};
      columns?: {
        [k: string]:
          | string
          | string[]
          | {
              column?: string;
              /**
               * @minItems 1
               */
              levels: (string | number)[];
              formula?: never;
            }
          | {formula: string; column?: never; levels?: never};
      };
      drop_missing?: boolean;
      data_from?: string;
      workspace?: string;
      dataset: string;
      validation?: {folds?: number; group?: string; time?: string; horizon?: number; fold_col?: string};
      /**
       * @default {}
       */
      config?: {
        /**
         * @default 4
         */
        chains?: number;
        iter_warmup?: number;
        /**
         * @default 1000
         */
        iter_sampling?: number;
        /**
         * @default 42
         */
        seed?: number;
        adapt_delta?: number;
        max_treedepth?: number;
        /**
         * @default 1
         */
        thin?: number;
        inits?: number | {[k: string]: unknown} | {[k: string]: unknown}[];
        metric?: "diag_e" | "dense_e" | "unit_e";
        /**
         * @default 900
         */
        max_runtime_sec?: number;
        /**
         * @default "nuts"
         */
        method?: "nuts" | "optimize" | "laplace" | "pathfinder";
        /**
         * @default "auto"
         */
        engine?: "auto" | "cmdstan" | "stanli";
        /**
         * @default "auto"
         */
        sampler?: "auto" | "stan" | "nutpie";
        threads_per_chain?: number;
      };
      /**
       * @default ""
       */
      notes?: string;
      /**
       * @default ""
       */
      rationale?: string;
    };
    output: {
      status: "ok";
      run_id: string;
      runtime_sec: number;
      engine: "cmdstan" | "stanli";
      engine_reason: string;
      compile_cached: boolean;
      sampler?: "stan" | "nutpie";
      attempts?: {
        sampler: "stan" | "nutpie";
        settings: {
          iter_warmup: number;
          iter_sampling: number;
          thin: number;
          adapt_delta: number;
          max_treedepth: number;
          metric?: "diag_e" | "dense_e" | "unit_e";
        };
        seconds: number;
        outcome:
          | "converged"
          | "diverged"
          | "too_short"
          | "stuck"
          | "several_modes"
          | "disagreed"
          | "crashed"
          | "out_of_time"
          | "other_mode_seen"
          | "finished";
      }[];
      param_summary: {
        [k: string]: {
          label?: string;
          inputs?: {[k: string]: unknown};
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          q5: number | "NaN" | "Infinity" | "-Infinity";
          q50: number | "NaN" | "Infinity" | "-Infinity";
          q95: number | "NaN" | "Infinity" | "-Infinity";
          lower?: number | "NaN" | "Infinity" | "-Infinity";
          upper?: number | "NaN" | "Infinity" | "-Infinity";
        };
      };
      param_summary_omitted?: {[k: string]: number};
      r_hat_max: number | "NaN" | "Infinity" | "-Infinity" | null;
      n_divergences: number | null;
      ess_bulk_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      ess_tail_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      converged: boolean | null;
      sampler_diagnostics: {
        per_chain: {
          chain: number;
          n_divergences: number;
          n_max_treedepth: number;
          e_bfmi: number | "NaN" | "Infinity" | "-Infinity";
          step_size: number | "NaN" | "Infinity" | "-Infinity";
          mean_accept_stat: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        worst_parameters: {
          name: string;
          label?: string;
          r_hat: number | "NaN" | "Infinity" | "-Infinity";
          ess_bulk: number | "NaN" | "Infinity" | "-Infinity";
          ess_tail: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        flags: string[];
      };
      loo?: {
        elpd: number;
        se: number;
        p_loo: number;
        n_high_k: number;
        mcse: number;
        max_k: number | "NaN" | "Infinity" | "-Infinity";
        n?: number;
        n_moment_matched?: number;
        comparable?: boolean;
        by_group?: boolean;
        time_column?: string;
      };
      no_loo?: string;
      nlpd?: number;
      nlpd_se?: number | null;
      nlpd_mcse?: number;
      density_check?: {
        status: "passed" | "failed" | "not_checked";
        method: "proof" | "numerical";
        reason?: string;
        row?: number;
        total?: number;
      };
      validation?: {
        scheme: "random" | "group" | "time" | "fold_col";
        column?: string;
        horizon?: number;
        n_folds: number;
        n_units: number;
        folds_id: string;
        time_column?: string;
        folds: {n_test: number; nlpd: number | null; converged: boolean | null; problem?: string}[];
      };
      expressions?: {
        [k: string]: {
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          lower: number | "NaN" | "Infinity" | "-Infinity";
          upper: number | "NaN" | "Infinity" | "-Infinity";
          p_positive: number;
          label?: string;
        };
      };
      improved?: boolean;
      engine_check?: "pending" | "agreed" | "disagreed" | "not_needed" | "not_checked";
      replaced_by?: string;
      logs_path: string;
      samples_path: string;
      logs_url: string;
      samples_url: string;
      report_url: string;
      [k: string]: unknown;
    };
  };
  get_run: {
    input: {
      run_id: string;
      /**
       * @maxItems 200
       */
      variables?: string[];
      expressions?: {[k: string]: string};
      prob?: number;
    };
    output: {
      status: "ok";
      run_id: string;
      runtime_sec: number;
      engine: "cmdstan" | "stanli";
      engine_reason: string;
      compile_cached: boolean;
      sampler?: "stan" | "nutpie";
      attempts?: {
        sampler: "stan" | "nutpie";
        settings: {
          iter_warmup: number;
          iter_sampling: number;
          thin: number;
          adapt_delta: number;
          max_treedepth: number;
          metric?: "diag_e" | "dense_e" | "unit_e";
        };
        seconds: number;
        outcome:
          | "converged"
          | "diverged"
          | "too_short"
          | "stuck"
          | "several_modes"
          | "disagreed"
          | "crashed"
          | "out_of_time"
          | "other_mode_seen"
          | "finished";
      }[];
      param_summary: {
        [k: string]: {
          label?: string;
          inputs?: {[k: string]: unknown};
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          q5: number | "NaN" | "Infinity" | "-Infinity";
          q50: number | "NaN" | "Infinity" | "-Infinity";
          q95: number | "NaN" | "Infinity" | "-Infinity";
          lower?: number | "NaN" | "Infinity" | "-Infinity";
          upper?: number | "NaN" | "Infinity" | "-Infinity";
        };
      };
      param_summary_omitted?: {[k: string]: number};
      r_hat_max: number | "NaN" | "Infinity" | "-Infinity" | null;
      n_divergences: number | null;
      ess_bulk_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      ess_tail_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      converged: boolean | null;
      sampler_diagnostics: {
        per_chain: {
          chain: number;
          n_divergences: number;
          n_max_treedepth: number;
          e_bfmi: number | "NaN" | "Infinity" | "-Infinity";
          step_size: number | "NaN" | "Infinity" | "-Infinity";
          mean_accept_stat: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        worst_parameters: {
          name: string;
          label?: string;
          r_hat: number | "NaN" | "Infinity" | "-Infinity";
          ess_bulk: number | "NaN" | "Infinity" | "-Infinity";
          ess_tail: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        flags: string[];
      };
      loo?: {
        elpd: number;
        se: number;
        p_loo: number;
        n_high_k: number;
        mcse: number;
        max_k: number | "NaN" | "Infinity" | "-Infinity";
        n?: number;
        n_moment_matched?: number;
        comparable?: boolean;
        by_group?: boolean;
        time_column?: string;
      };
      no_loo?: string;
      nlpd?: number;
      nlpd_se?: number | null;
      nlpd_mcse?: number;
      density_check?: {
        status: "passed" | "failed" | "not_checked";
        method: "proof" | "numerical";
        reason?: string;
        row?: number;
        total?: number;
      };
      validation?: {
        scheme: "random" | "group" | "time" | "fold_col";
        column?: string;
        horizon?: number;
        n_folds: number;
        n_units: number;
        folds_id: string;
        time_column?: string;
        folds: {n_test: number; nlpd: number | null; converged: boolean | null; problem?: string}[];
      };
      expressions?: {
        [k: string]: {
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          lower: number | "NaN" | "Infinity" | "-Infinity";
          upper: number | "NaN" | "Infinity" | "-Infinity";
          p_positive: number;
          label?: string;
        };
      };
      improved?: boolean;
      engine_check?: "pending" | "agreed" | "disagreed" | "not_needed" | "not_checked";
      replaced_by?: string;
      logs_path: string;
      samples_path: string;
      logs_url: string;
      samples_url: string;
      report_url: string;
      [k: string]: unknown;
    };
  };
  get_run_history: {
    input: {dataset: string; before?: number};
    output: {
      status: "ok";
      n_entries: number;
      best_nlpd: number | null;
      best_run_id: string | null;
      evaluations_left?: number;
      entries: {iter: number; run_id: string | null; nlpd: number | null; [k: string]: unknown}[];
      history_url: string;
      [k: string]: unknown;
    };
  };
  compare_runs: {
    input: {
      /**
       * @minItems 2
       * @maxItems 30
       */
      run_ids: string[];
    };
    output: {
      metric: "nlpd" | "loo";
      message: string;
      ranking: {
        run_id: string;
        nlpd?: number;
        elpd?: number;
        se: number | null;
        notes?: string;
        diff: number;
        diff_se: number | null;
        diff_mcse: number;
        verdict: "best" | "worse" | "indistinguishable";
      }[];
      set_apart: {run_id: string; nlpd?: number; elpd?: number; se: number | null; notes?: string; reason: string}[];
      status: "ok";
    };
  };
  check_predictions: {
    input: {run_id: string; variable?: string; observed?: string; by?: string; held_out?: boolean};
    output: {
      run_id: string;
      verdict: "passed" | "failed" | "inconclusive";
      message: string;
      plot_url: string;
      variable: string;
      observed: string | null;
      held_out: boolean;
      n_values: number;
      n_draws: number;
      misfits: string[];
      statistics: {
        [k: string]: {
          observed?: number | "NaN" | "Infinity" | "-Infinity";
          replicated: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
          p_value?: number;
        };
      };
      coverage?: {
        [k: string]: {
          observed?: number | "NaN" | "Infinity" | "-Infinity";
          replicated: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
          p_value?: number;
        };
      };
      pit?: {share_by_tenth: number[]; p_value: number};
      by?: {
        column: string;
        p_value: number;
        n_columns: number;
        quantity: string;
        n_groups: number;
        groups: {
          group: string;
          n: number;
          observed?: number | "NaN" | "Infinity" | "-Infinity";
          replicated: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
          p_value?: number;
          rmse?: {
            observed?: number | "NaN" | "Infinity" | "-Infinity";
            replicated: number | "NaN" | "Infinity" | "-Infinity";
            replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
            replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
            p_value?: number;
          };
        }[];
      };
      categories?: {
        [k: string]: {
          observed?: number | "NaN" | "Infinity" | "-Infinity";
          replicated: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
          p_value?: number;
        };
      };
      calibration?: {
        [k: string]: {
          predicted: number;
          n: number;
          observed?: number | "NaN" | "Infinity" | "-Infinity";
          replicated: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
          p_value?: number;
        }[];
      };
      censoring?: {
        n_censored: number;
        kaplan_meier: {
          time: number;
          observed?: number | "NaN" | "Infinity" | "-Infinity";
          replicated: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q5: number | "NaN" | "Infinity" | "-Infinity";
          replicated_q95: number | "NaN" | "Infinity" | "-Infinity";
          p_value?: number;
        }[];
      };
      status: "ok";
    };
  };
  check_priors: {
    input: {
      run_id: string;
      /**
       * @minItems 1
       * @maxItems 50
       */
      variables?: string[];
    };
    output: {
      run_id: string;
      verdict: "passed" | "failed" | "inconclusive";
      message: string;
      plot_url: string;
      conflicts: string[];
      weakly_informed: string[];
      findings: string[];
      parameters: {
        [k: string]: {
          label?: string;
          prior: number;
          likelihood: number;
          diagnosis: "prior-data conflict" | "strong prior / weak likelihood" | "none";
        };
      };
      parameters_omitted?: {[k: string]: number};
      scaled: {
        powers: number[];
        means: {
          [k: string]: {
            prior: (number | "NaN" | "Infinity" | "-Infinity")[];
            likelihood: (number | "NaN" | "Infinity" | "-Infinity")[];
          };
        };
      };
      terms: {prior: string[]; likelihood: string[]; not_scaled: string[]};
      status: "ok";
    };
  };
  predict: {
    input: {
      run_id: string;
      data?: {[k: string]: unknown};
      dataset?: string;
      data_from?: string;
      workspace?: string;
      new_levels?: boolean;
      stan_code?: string;
    };
    output: {
      status: "ok";
      run_id: string;
      runtime_sec: number;
      engine: "cmdstan" | "stanli";
      engine_reason: string;
      compile_cached: boolean;
      sampler?: "stan" | "nutpie";
      attempts?: {
        sampler: "stan" | "nutpie";
        settings: {
          iter_warmup: number;
          iter_sampling: number;
          thin: number;
          adapt_delta: number;
          max_treedepth: number;
          metric?: "diag_e" | "dense_e" | "unit_e";
        };
        seconds: number;
        outcome:
          | "converged"
          | "diverged"
          | "too_short"
          | "stuck"
          | "several_modes"
          | "disagreed"
          | "crashed"
          | "out_of_time"
          | "other_mode_seen"
          | "finished";
      }[];
      param_summary: {
        [k: string]: {
          label?: string;
          inputs?: {[k: string]: unknown};
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          q5: number | "NaN" | "Infinity" | "-Infinity";
          q50: number | "NaN" | "Infinity" | "-Infinity";
          q95: number | "NaN" | "Infinity" | "-Infinity";
          lower?: number | "NaN" | "Infinity" | "-Infinity";
          upper?: number | "NaN" | "Infinity" | "-Infinity";
        };
      };
      param_summary_omitted?: {[k: string]: number};
      r_hat_max: number | "NaN" | "Infinity" | "-Infinity" | null;
      n_divergences: number | null;
      ess_bulk_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      ess_tail_min: number | "NaN" | "Infinity" | "-Infinity" | null;
      converged: boolean | null;
      sampler_diagnostics: {
        per_chain: {
          chain: number;
          n_divergences: number;
          n_max_treedepth: number;
          e_bfmi: number | "NaN" | "Infinity" | "-Infinity";
          step_size: number | "NaN" | "Infinity" | "-Infinity";
          mean_accept_stat: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        worst_parameters: {
          name: string;
          label?: string;
          r_hat: number | "NaN" | "Infinity" | "-Infinity";
          ess_bulk: number | "NaN" | "Infinity" | "-Infinity";
          ess_tail: number | "NaN" | "Infinity" | "-Infinity";
        }[];
        flags: string[];
      };
      loo?: {
        elpd: number;
        se: number;
        p_loo: number;
        n_high_k: number;
        mcse: number;
        max_k: number | "NaN" | "Infinity" | "-Infinity";
        n?: number;
        n_moment_matched?: number;
        comparable?: boolean;
        by_group?: boolean;
        time_column?: string;
      };
      no_loo?: string;
      nlpd?: number;
      nlpd_se?: number | null;
      nlpd_mcse?: number;
      density_check?: {
        status: "passed" | "failed" | "not_checked";
        method: "proof" | "numerical";
        reason?: string;
        row?: number;
        total?: number;
      };
      validation?: {
        scheme: "random" | "group" | "time" | "fold_col";
        column?: string;
        horizon?: number;
        n_folds: number;
        n_units: number;
        folds_id: string;
        time_column?: string;
        folds: {n_test: number; nlpd: number | null; converged: boolean | null; problem?: string}[];
      };
      expressions?: {
        [k: string]: {
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          lower: number | "NaN" | "Infinity" | "-Infinity";
          upper: number | "NaN" | "Infinity" | "-Infinity";
          p_positive: number;
          label?: string;
        };
      };
      improved?: boolean;
      engine_check?: "pending" | "agreed" | "disagreed" | "not_needed" | "not_checked";
      replaced_by?: string;
      logs_path: string;
      samples_path: string;
      logs_url: string;
      samples_url: string;
      report_url: string;
      [k: string]: unknown;
    };
  };
  effects: {
    input: {
      run_id: string;
      variable: string;
      over: string;
      /**
       * @minItems 1
       * @maxItems 50
       */
      values?: (number | string | boolean)[];
      by?: string;
      prob?: number;
    };
    output: {
      run_id: string;
      variable: string;
      over: string;
      by?: string;
      prob: number;
      n_rows: number;
      message: string;
      rows: {
        value: number | string | boolean;
        by?: number | string | boolean;
        index?: number;
        label?: string;
        mean: number | "NaN" | "Infinity" | "-Infinity";
        sd: number | "NaN" | "Infinity" | "-Infinity";
        lower: number | "NaN" | "Infinity" | "-Infinity";
        upper: number | "NaN" | "Infinity" | "-Infinity";
      }[];
      contrasts: {
        value: number | string | boolean;
        by?: number | string | boolean;
        index?: number;
        label?: string;
        versus: number | string | boolean;
        mean: number | "NaN" | "Infinity" | "-Infinity";
        sd: number | "NaN" | "Infinity" | "-Infinity";
        lower: number | "NaN" | "Infinity" | "-Infinity";
        upper: number | "NaN" | "Infinity" | "-Infinity";
        p_positive: number;
      }[];
      by_contrasts?: {
        value: number | string | boolean;
        by?: number | string | boolean;
        index?: number;
        label?: string;
        versus: number | string | boolean;
        mean: number | "NaN" | "Infinity" | "-Infinity";
        sd: number | "NaN" | "Infinity" | "-Infinity";
        lower: number | "NaN" | "Infinity" | "-Infinity";
        upper: number | "NaN" | "Infinity" | "-Infinity";
        p_positive: number;
        by_versus?: number | string | boolean;
      }[];
      plot_url: string;
      status: "ok";
    };
  };
  write_report: {
    input: {
      title: string;
      markdown: string;
      /**
       * @maxItems 20
       */
      run_ids?: string[];
    };
    output: {status: "ok"; report_id: string; report_url: string; html_url: string; warnings?: string[]};
  };
  execute_python: {
    input: {
      code: string;
      /**
       * @default true
       */
      auto_import?: boolean;
      /**
       * @default false
       */
      reset_env?: boolean;
      /**
       * @default 300
       */
      timeout_sec?: number;
      /**
       * @default "default"
       */
      workspace?: string;
    };
    output: {
      status: "ok" | "error";
      stdout: string;
      stderr: string;
      status_code: 0 | 1;
      execution_status: "success" | "error" | "timeout";
      auto_imports_added: string[];
      modified_code?: string;
      result: string | null;
      figures: string[];
      files: string[];
      displays?: string[];
      cut?: string[];
      state_lost?: true;
      state_lost_reason?: string;
      workspace_created?: true;
      workspace_note?: string;
    };
  };
  analyze_imports: {
    input: {
      code: string;
      /**
       * @default "default"
       */
      workspace?: string;
    };
    output: {missing_libraries: string[]; existing_imports: string[]; would_modify: boolean; modified_code: string};
  };
  reset_environment: {
    input: {
      /**
       * @default "default"
       */
      workspace?: string;
      /**
       * @default false
       */
      replay?: boolean;
      /**
       * @default false
       */
      delete?: boolean;
      /**
       * @default false
       */
      move?: boolean;
    };
    output: {message: string; replayed?: number};
  };
  get_available_libraries: {
    input: {
      /**
       * @default "default"
       */
      workspace?: string;
    };
    output: {
      status: "ok";
      libraries: {[k: string]: {import_statement: string; available: boolean; version: string | null}};
      total_mappings: number;
      available_count: number;
    };
  };
  install_packages: {
    input: {
      /**
       * @maxItems 100
       */
      packages: string[];
      uninstall?: boolean;
      workspace?: string;
    };
    output: {status: "ok"; installed: string[]; removed: string[]; packages: string[]; message: string};
  };
  inspect_library: {
    input: {library: string; query?: string; workspace?: string};
    output: {
      library: string;
      total: number;
      functions: {name: string; signature: string; summary: string; score: number}[];
      docs?: string;
      available_methods?: string[];
    };
  };
  call_function: {
    input: {
      function: string;
      /**
       * @default []
       */
      args?: unknown[];
      /**
       * @default {}
       */
      kwargs?: {[k: string]: unknown};
      workspace?: string;
    };
    output: {
      success: boolean;
      data?: unknown;
      data_type?: string;
      object_id?: string;
      object_type?: string;
      preview?: unknown;
      available_methods?: string[];
      url?: string;
      warning?: string;
    };
  };
  call_object_method: {
    input: {
      object_id: string;
      method: string;
      /**
       * @default []
       */
      args?: unknown[];
      /**
       * @default {}
       */
      kwargs?: {[k: string]: unknown};
      workspace?: string;
    };
    output: {
      success: boolean;
      data?: unknown;
      data_type?: string;
      object_id?: string;
      object_type?: string;
      preview?: unknown;
      available_methods?: string[];
      url?: string;
      warning?: string;
    };
  };
  list_objects: {
    input: {
      workspace?: string;
      /**
       * @default 0
       */
      offset?: number;
    };
    output: {
      objects: {object_id: string; object_type: string; workspace: string}[];
      total: number;
      next_offset?: number;
    };
  };
  release_objects: {
    input: {
      /**
       * @maxItems 10000
       */
      object_ids: string[];
      workspace?: string;
    };
    output: {released: number};
  };
  upload_file: {
    input: {
      /**
       * @default ""
       */
      path?: string;
      file?: {download_url: string; file_id: string; mime_type?: string; file_name?: string; [k: string]: unknown};
      text?: string;
      /**
       * @default "default"
       */
      workspace?: string;
    };
    output: {
      path?: string;
      bytes?: number;
      url?: string;
      upload_page?: string;
      workspace_created?: true;
      workspace_note?: string;
    };
  };
  list_files: {
    input: {
      /**
       * @default "default"
       */
      workspace?: string;
      /**
       * @default ""
       */
      path?: string;
      /**
       * @default ""
       */
      contains?: string;
      /**
       * @default 0
       */
      offset?: number;
    };
    output: {
      workspace: string;
      files: {path: string; bytes: number; modified_at: string; url: string}[];
      total_files?: number;
      total_bytes?: number;
      next?: number;
      note?: string;
      workspaces: {name: string; has_variables: boolean; online: boolean; used_at: string | null}[];
      total_workspaces: number;
    };
  };
  export_notebook: {
    input: {
      /**
       * @default "default"
       */
      workspace?: string;
    };
    output: {status: "ok"; url: string; cells: number; note?: string};
  };
  delete_data: {
    input: {dataset?: string; run_id?: string; report_id?: string};
    output: {status: "ok"; deleted: string; message?: string};
  };
}
