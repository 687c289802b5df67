# Runs missForest with its defaults and prints the seconds that the call took.
# Usage: Rscript missforest.R HOLED.csv FILLED.csv KINDS SEED THREADS
# The files hold numbers only. KINDS has a letter per column: f for a factor, n for a number.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(missForest))
holed <- read.csv(arguments[1], header = FALSE, na.strings = "nan", colClasses = "numeric")
factors <- strsplit(arguments[3], "")[[1]] == "f"
holed[factors] <- lapply(holed[factors], factor)
threads <- as.integer(arguments[5])

# A first, tiny call loads ranger, which is start-up and is not timed.
tiny <- data.frame(x = c(NA, 2:12), y = factor(c(rep(1:2, 5), NA, 1)))
invisible(missForest(tiny, maxiter = 1, ntree = 2, num.threads = threads))

set.seed(as.integer(arguments[4]))
seconds <- system.time(filled <- missForest(holed, num.threads = threads)$ximp)[["elapsed"]]
filled[factors] <- lapply(filled[factors], as.character)
write.table(filled, arguments[2], sep = ",", quote = FALSE, row.names = FALSE, col.names = FALSE)
cat(seconds, "\n")
