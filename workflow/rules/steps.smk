# Snakemake deletes a rule's outputs, so the rules declare marker files and no results.


rule simulate:
    """Run the missing tasks of every study on one cluster, and write the cubes."""
    output:
        temp(touch(RUN.get_marker("simulate"))),
    threads: RUN.request.core_count
    params:
        command=lambda wildcards: RUN.format_command("simulate"),
    shell:
        "{params.command} {threads}"


rule analyze:
    """Write each study's verdicts, tables and figures."""
    input:
        RUN.list_markers("simulate"),
    output:
        temp(touch(RUN.get_marker("analyze"))),
    threads: RUN.request.core_count
    params:
        command=lambda wildcards: RUN.format_command("analyze"),
    shell:
        "{params.command} {threads}"


rule write_report:
    """Write the table of all verdicts, and the report."""
    input:
        RUN.list_markers("analyze"),
    output:
        temp(touch(RUN.get_marker("report"))),
    params:
        command=lambda wildcards: RUN.format_command("report"),
    shell:
        "{params.command}"
