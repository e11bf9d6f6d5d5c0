# Studies → tasks → cubes → verdicts → figures → report. The work is done in the package.

from sltsim.cli.workflow.snakefile import SnakemakeRun

RUN = SnakemakeRun(workflow)


report: "workflow/report/workflow.rst"


rule all:
    input:
        RUN.list_markers("report"),
        # The remaining inputs exist already, and are listed for `snakemake --report`.
        [
            report(path, caption="workflow/report/verdicts.rst", category="Verdicts")
            for path in RUN.list_current_verdicts()
        ],
        [
            report(
                path,
                caption="workflow/report/figure.rst",
                category="Figures",
                subcategory=study_name,
            )
            for study_name, path in RUN.list_current_figures()
        ],


include: "workflow/rules/steps.smk"


onstart:
    RUN.start()


onsuccess:
    RUN.finish()
