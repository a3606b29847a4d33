# Runs an R script for porting.py, and says before each printed value whether it is data or describes an object.
local({
  options(
    width = 10000, pillar.print_max = 10, pillar.print_min = 10, cli.unicode = FALSE, cli.num_colors = 1,
    knitr.table.format = "pipe"
  )
  grDevices::pdf(NULL)
  icuSetCollate(locale = "en_US") # the order of text on most students' machines
  nothing <- function(...) invisible()
  attach(list(install.packages = nothing, View = nothing), name = "porting", warn.conflicts = FALSE)

  is_data <- function(x) {
    if (inherits(x, c("rset", "tune_results", "workflow_set", "skim_df", "summaryDefault", "parameters", "anova"))) {
      return(FALSE)
    }
    is.data.frame(x) || is.atomic(x) || inherits(x, "conf_mat")
  }
  show <- function(x) {
    if (inherits(x, c("htmlwidget", "shiny.tag", "shiny.tag.list", "gt_tbl", "help_files_with_topic"))) return()
    if (!is_data(x)) cat("\n@@ description\n")
    if (inherits(x, "knitr_kable")) return(cat(x, sep = "\n"))
    if (is.data.frame(x) && !inherits(x, c("tbl_df", "tabyl"))) x <- utils::head(x, 10)
    print(x)
  }
  for (statement in parse(commandArgs(TRUE)[1], encoding = "UTF-8", keep.source = FALSE)) {
    result <- withVisible(eval(statement, globalenv()))
    if (result$visible) show(result$value)
  }
})
