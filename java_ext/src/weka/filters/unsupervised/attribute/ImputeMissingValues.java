package weka.filters.unsupervised.attribute;

import weka.impute.Imputer;
import weka.impute.WorkerFilter;

/** Fills missing values with any method of weka-impute. */
public class ImputeMissingValues extends WorkerFilter<Imputer> {
  private static final long serialVersionUID = 1L;

  public ImputeMissingValues() {
    super(Imputer.class, "auto");
  }

  public String globalInfo() {
    return "Fills missing values with any method of weka-impute. The method learns from the first batch "
        + "only. The class is neither filled nor used as a predictor, unless the method says so. Strings and "
        + "relational attributes pass through.";
  }

  public Imputer getAlgorithm() {
    return algorithm;
  }

  public void setAlgorithm(Imputer algorithm) {
    this.algorithm = algorithm;
  }

  @Override
  public String algorithmTipText() {
    return "The method that fills the missing values.";
  }

  public static void main(String[] options) {
    new ImputeMissingValues().runCommand(options);
  }
}
