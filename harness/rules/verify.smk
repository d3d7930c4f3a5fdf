# Fail the run on a wrong answer or an error. It comes last, so that the tables show the row.


rule verify:
    input:
        lambda wildcards: presented_for(wildcards.target),
        judged=lambda wildcards: judged_for(wildcards.target),
        measured=lambda wildcards: measured_for(wildcards.target),
    output:
        touch(f"{RESULTS}/verified/{{target}}"),
    log:
        f"{RESULTS}/logs/verify/{{target}}.log",
    run:
        if problems := aggregate.problems(input.judged) or aggregate.problems_in(
            input.measured
        ):
            raise WorkflowError("Wrong answers or errors:", *problems)
