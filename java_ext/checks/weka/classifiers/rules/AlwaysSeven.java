package weka.classifiers.rules;

import weka.classifiers.AbstractClassifier;
import weka.core.Instance;
import weka.core.Instances;

/** The tests install it as a WEKA package of its own, to see the worker use a learner that only the user has. */
public class AlwaysSeven extends AbstractClassifier {
  private static final long serialVersionUID = 1L;

  @Override
  public void buildClassifier(Instances data) {
    System.out.println("Some learners print, which must not reach the pipe.");
  }

  @Override
  public double classifyInstance(Instance row) {
    return 7;
  }
}
