# Runs mice with CART and otherwise its defaults, and prints the processor seconds that the call took.
# Usage: Rscript mice.R HOLED.csv DRAWS.csv KINDS SEED DRAWS
# The files hold numbers only, the draws one below the other. KINDS has f for a factor and n for a number.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(mice))
holed <- read.csv(arguments[1], header = FALSE, na.strings = "nan", colClasses = "numeric")
factors <- strsplit(arguments[3], "")[[1]] == "f"
holed[factors] <- lapply(holed[factors], factor)

# A first, tiny call loads rpart, which is start-up and is not timed.
invisible(mice(nhanes2, m = 1, maxit = 1, method = "cart", printFlag = FALSE))

# By default mice leaves the gaps of a collinear column unfilled.
seconds <- system.time(imputed <- suppressWarnings(mice(
  holed, m = as.integer(arguments[5]), method = "cart", seed = as.integer(arguments[4]),
  remove.collinear = FALSE, remove.constant = FALSE, printFlag = FALSE
)))
draws <- complete(imputed, "long")[names(holed)]
draws[factors] <- lapply(draws[factors], as.character)
write.table(draws, arguments[2], sep = ",", quote = FALSE, row.names = FALSE, col.names = FALSE)
cat(seconds[["user.self"]] + seconds[["sys.self"]], "\n")
