package weka.impute;

/** A way of making missing values. Its subclasses are generated from the Python declarations. */
public abstract class Injector extends Scheme {
  private static final long serialVersionUID = 1L;
}
