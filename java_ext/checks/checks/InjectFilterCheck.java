package checks;

import weka.filters.AbstractFilterTest;
import weka.filters.Filter;

/** The tests that WEKA puts its own filters through. */
public class InjectFilterCheck extends AbstractFilterTest {
  public InjectFilterCheck(String name) {
    super(name);
  }

  @Override
  public Filter getFilter() {
    return Support.filter(Support.INJECT);
  }
}
