package checks;

import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.beans.Introspector;
import java.beans.PropertyDescriptor;
import java.beans.PropertyEditorManager;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.Test;
import weka.classifiers.Classifier;
import weka.classifiers.trees.J48;
import weka.core.CheckGOE;
import weka.core.OptionHandler;
import weka.core.PluginManager;
import weka.core.SelectedTag;
import weka.core.SerializedObject;
import weka.core.Utils;
import weka.core.neighboursearch.KDTree;
import weka.core.neighboursearch.NearestNeighbourSearch;
import weka.filters.Filter;
import weka.gui.GenericObjectEditor;

/** The generated classes, as WEKA's object editor and its command line use them. */
public class EditorsCheck {
  private static Object get(Object bean, String name) throws Exception {
    return new PropertyDescriptor(name, bean.getClass()).getReadMethod().invoke(bean);
  }

  private static void set(Object bean, String name, Object value) throws Exception {
    new PropertyDescriptor(name, bean.getClass()).getWriteMethod().invoke(bean, value);
  }

  /** A filter for each method that the chooser offers. */
  private static List<Filter> everyMethod() {
    GenericObjectEditor.registerEditors();
    List<Filter> filters = new ArrayList<>();
    PluginManager.getPluginNamesOfTypeList("weka.impute.Imputer").forEach(name -> filters.add(Support.imputer(name)));
    PluginManager.getPluginNamesOfTypeList("weka.impute.Injector").forEach(name -> filters.add(Support.injector(name)));
    assertTrue("the chooser offers only " + filters.size(), filters.size() >= 29);
    return filters;
  }

  private static Object another(Class<?> type, Object value) throws Exception {
    if (type.isArray()) {
      Object one = Array.newInstance(type.getComponentType(), 1);
      Array.set(one, 0, another(type.getComponentType(), null));
      return one;
    } else if (type == boolean.class) {
      return !(Boolean) value;
    } else if (type == int.class || type == long.class || type == double.class) {
      return ((Number) value).intValue() + 7;
    } else if (type == SelectedTag.class) {
      SelectedTag tag = (SelectedTag) value;
      return new SelectedTag((tag.getSelectedTag().getID() + 1) % tag.getTags().length, tag.getTags());
    } else if (type == Classifier.class) {
      return Utils.forName(type, J48.class.getName(), new String[] {"-M", "5"});
    } else if (type == NearestNeighbourSearch.class) {
      return new KDTree();
    } else if (type == String.class) {
      return "3";
    }
    return get(type.getSimpleName().equals("Imputer") ? Support.imputer("knn") : Support.injector("mar"), "algorithm");
  }

  @Test
  public void everyFieldHasAnEditorAndSurvivesTheCommandLineAndACopy() throws Exception {
    for (Filter original : everyMethod()) {
      Class<?> method = get(original, "algorithm").getClass();
      for (PropertyDescriptor field : Introspector.getBeanInfo(method, method.getSuperclass()).getPropertyDescriptors()) {
        String place = method.getSimpleName() + "." + field.getName();
        assertNotNull(place, PropertyEditorManager.findEditor(field.getPropertyType()));
        Filter edited = Filter.makeCopy(original);
        Object algorithm = get(edited, "algorithm");
        boolean isChoiceList = field.getName().equals("gridRules");
        Object value = isChoiceList ? "lm,cg" : another(field.getPropertyType(), get(algorithm, field.getName()));
        set(algorithm, field.getName(), value);
        assertFalse(place, Arrays.equals(original.getOptions(), edited.getOptions()));
        assertArrayEquals(place, edited.getOptions(), Filter.makeCopy(edited).getOptions());
        Filter parsed = Support.filter(edited.getClass().getName(), Utils.splitOptions(Utils.joinOptions(edited.getOptions())));
        assertArrayEquals(place, edited.getOptions(), parsed.getOptions());
      }
    }
  }

  @Test
  public void everyMethodHasToolTipsAndADescription() throws Exception {
    for (Filter filter : everyMethod()) {
      CheckGOE check = new CheckGOE();
      check.setSilent(true);
      check.setIgnoredProperties("options");
      check.setObject(get(filter, "algorithm"));
      assertTrue(filter.getOptions()[1], check.checkToolTips() && check.checkGlobalInfo());
    }
    Object irssi = get(Support.imputer("irssi"), "algorithm");
    assertTrue(irssi.getClass().getMethod("globalInfo").invoke(irssi).toString().contains("Fazakis"));
  }

  @Test
  public void awkwardTextSurvivesTheCommandLine() throws Exception {
    for (String text : new String[] {"", "-R", "a \"b\" \\d+ 'c' 100%\t\u00a0é"}) {
      Filter filter = Support.injector("regex");
      set(get(filter, "algorithm"), "expression", text);
      Filter parsed = Support.filter(Support.INJECT, Utils.splitOptions(Utils.joinOptions(filter.getOptions())));
      assertEquals(text, get(get(parsed, "algorithm"), "expression"));
    }
  }

  @Test
  public void aLearnerIsWrittenWithOnlyItsChangedOptions() throws Exception {
    Object irssi = get(Support.imputer("irssi -B \".RandomForest -I 7 -K 0\""), "algorithm");
    List<String> options = Arrays.asList(((OptionHandler) new SerializedObject(irssi).getObject()).getOptions());
    assertEquals("weka.classifiers.trees.RandomForest -I 7", options.get(options.indexOf("-B") + 1));
  }

  @Test
  public void theOriginalPackagesSchemeNamesAreUnderstood() {
    Filter filter = Support.imputer("weka.filters.unsupervised.attribute.missingvaluesimputation.MeansAndModes");
    assertArrayEquals(Support.imputer("mean-mode").getOptions(), filter.getOptions());
  }

  @Test
  public void whatStandsForAutomaticInAFieldDoesSoOnTheCommandLine() throws Exception {
    Filter filter = Support.imputer("mlp -hidden -1 -perturbation -1 -rule automatic");
    assertArrayEquals(Support.imputer("mlp").getOptions(), filter.getOptions());
    assertEquals(-1, get(get(filter, "algorithm"), "hidden"));
  }

  @Test
  public void aMistakeIsNamed() {
    String[][] mistakes = {
      {"nearest", "choose one of auto"},
      {"knn -k 3", "has no option '-k'"},
      {"knn -n-neighbors", "needs a value"},
      {"knn -n-neighbors few", "whole number"},
      {"knn -n-neighbors 99999999999", "whole number"},
      {"knn -weights heavy", "one of uniform, distance"},
      {"knn -seed 1 -seed 2", "given twice"},
      {"knn -class-column none", "has no option"},
      {"knn -n-neighbors 0", "at least 1"},
      {"knn -R 99", "no column 99"},
    };
    for (String[] mistake : mistakes) {
      Exception error = assertThrows(Exception.class, () -> Support.fit(Support.imputer(mistake[0]), Support.read("labor")));
      assertTrue(error.getMessage(), error.getMessage().replace('\n', ' ').contains(mistake[1]));
    }
  }

  @Test
  public void anEmptiedListDoesNotBecomeTheDefault() throws Exception {
    Filter filter = Support.imputer("irssi");
    set(get(filter, "algorithm"), "regressors", new Classifier[0]);
    Exception error = assertThrows(Exception.class, () -> Support.fit(filter, Support.read("labor")));
    assertTrue(error.getMessage(), error.getMessage().contains("is empty"));
  }
}
