# Runs mice on each table of a file, and prints the processor seconds that the calls took.
# Usage: Rscript mice.R HOLED.csv DRAWS.csv KINDS SETTING DRAWS
# The files hold numbers only, below a header. The first column numbers the tables, and seeds mice. KINDS has
# n for a number, f for a factor and o for an ordered one. SETTING is one of the cases in `impute`.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(mice))
tables <- read.csv(arguments[1], na.strings = "nan", colClasses = "numeric")
kinds <- strsplit(arguments[3], "")[[1]]
m <- as.integer(arguments[5])

# By default mice leaves the gaps of a collinear column unfilled.
run <- function(data, ...) {
  imputed <- suppressWarnings(
    mice(data, m = m, remove.collinear = FALSE, remove.constant = FALSE, printFlag = FALSE, ...)
  )
  complete(imputed, "long")[names(data)]
}

parametric <- function(data, ordered = "polr", ...) {
  run(data, defaultMethod = c("norm", "logreg", "polyreg", ordered), ...)
}

# The first column names the groups.
multilevel <- function(data, method) {
  predictors <- make.predictorMatrix(data)
  predictors[, names(data) == "visit"] <- 2
  predictors[, 1] <- -2
  diag(predictors) <- 0
  run(data, method = ifelse(colSums(is.na(data)) > 0, method, ""), predictorMatrix = predictors)
}

impute <- function(data) switch(arguments[4],
  default = run(data),
  norm = parametric(data),
  polyreg = parametric(data, "polyreg"),
  quickpred = parametric(data, predictorMatrix = {
    strength <- abs(cor(data, use = "pairwise")) - diag(ncol(data))
    t(apply(-strength, 1, rank) <= 10) * 1
  }),
  log = transform(parametric(transform(data, x = log(x))), x = exp(x)),
  `nelson-aalen` = {
    hazard <- nelsonaalen(data, time, event)
    transform(parametric(transform(data, time = hazard)), time = rep(data$time, m))
  },
  `by g` = unsplit(lapply(split(data, data$g), function(part) {
    drawn <- parametric(part[names(part) != "g"])
    cbind(drawn, g = part$g[1], row.names = paste(part$g[1], rownames(drawn)))[names(part)]
  }), rep(data$g, m)),
  `2l.pan` = , `2lonly.norm` = multilevel(data, arguments[4]),
  run(data, method = arguments[4])
)

# These tiny calls load the packages behind the methods, which is start-up and is not timed.
for (method in list("cart", NULL)) mice(nhanes2, m = 1, maxit = 1, method = method, printFlag = FALSE)

seconds <- 0
draws <- lapply(split(tables, tables[[1]]), function(table) {
  set.seed(table[1, 1])
  data <- table[-1]
  for (at in which(kinds != "n")) data[[at]] <- factor(data[[at]], ordered = kinds[at] == "o")
  seconds <<- seconds + sum(system.time(drawn <- impute(data), gcFirst = FALSE)[c("user.self", "sys.self")])
  drawn[kinds != "n"] <- lapply(drawn[kinds != "n"], as.character)
  drawn
})
write.table(do.call(rbind, draws), arguments[2], sep = ",", quote = FALSE, row.names = FALSE, col.names = FALSE)
cat(seconds, "\n")
