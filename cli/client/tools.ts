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
  get_run: {
    input: {
      run_id: string;
      /**
       * @maxItems 200
       */
      variables?: string[];
    };
    output: {
      status: "ok";
      run_id: string;
      runtime_sec: number;
      engine: "cmdstan" | "stanli";
      engine_reason: string;
      compile_cached: boolean;
      param_summary: {
        [k: string]: {
          mean: number | "NaN" | "Infinity" | "-Infinity";
          sd: number | "NaN" | "Infinity" | "-Infinity";
          q5: number | "NaN" | "Infinity" | "-Infinity";
          q50: number | "NaN" | "Infinity" | "-Infinity";
          q95: number | "NaN" | "Infinity" | "-Infinity";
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
      };
      nlpd?: number;
      nlpd_se?: number | null;
      nlpd_mcse?: number;
      density_check?: {
        status: "passed" | "failed" | "not_checked";
        method: "proof" | "numerical";
        reason?: string;
        entry?: string;
        total?: number;
      };
      improved?: boolean;
      logs_path: string;
      samples_path: string;
      logs_url: string;
      samples_url: string;
      report_url: string;
      [k: string]: unknown;
    };
  };
}
