package weka.filters.unsupervised.attribute;

import weka.impute.Injector;
import weka.impute.WorkerFilter;

/** Makes missing values with any injector of weka-impute. */
public class InjectMissingValues extends WorkerFilter<Injector> {
  private static final long serialVersionUID = 1L;

  public InjectMissingValues() {
    super(Injector.class, "mcar");
  }

  public String globalInfo() {
    return "Makes values missing, at random for an experiment or where a code such as -999 stands for one. "
        + "The class is spared unless it is asked for. Later batches continue the random streams of the first.";
  }

  public Injector getAlgorithm() {
    return algorithm;
  }

  public void setAlgorithm(Injector algorithm) {
    this.algorithm = algorithm;
  }

  @Override
  public String algorithmTipText() {
    return "The method that chooses the values to hide.";
  }

  public static void main(String[] options) {
    new InjectMissingValues().runCommand(options);
  }
}
