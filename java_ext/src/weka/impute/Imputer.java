package weka.impute;

/** A way of filling missing values. Its subclasses are generated from the Python declarations. */
public abstract class Imputer extends Scheme {
  private static final long serialVersionUID = 1L;
}
