package weka.impute;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.TimeZone;
import java.util.stream.IntStream;
import weka.core.Attribute;
import weka.core.Instance;
import weka.core.Instances;

/** One batch on its way to the worker. weka_impute/explorer/wire.py is the other end. */
final class Request {
  private final String family;
  private final String scheme;
  private final Model model;
  private final Instances rows;

  /** A first batch has a scheme, and a later one an empty string. */
  Request(String family, String scheme, Model model, Instances rows) {
    this.family = family;
    this.scheme = scheme;
    this.model = model;
    this.rows = rows;
  }

  /** What all batches of a filter share, which is encoded once. */
  static byte[] header(Instances format) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    writeAttributes(out, format);
    out.writeInt(format.classIndex());
    return bytes.toByteArray();
  }

  /** The model's bytes go along if they are asked for, or if the worker does not keep such a model. */
  void writeTo(DataOutputStream out, boolean withState) throws IOException {
    writeText(out, family);
    writeText(out, scheme);
    writeText(out, model.key);
    writeBytes(out, withState || model.key.isEmpty() ? model.state : new byte[0]);
    writeBytes(out, model.header);
    out.writeInt(rows.size());
    for (Instance row : rows) {
      out.writeDouble(row.weight());
    }
    writeCells(out);
    for (int column = 0; column < rows.numAttributes(); column++) {
      if (rows.attribute(column).isString()) {
        writeValues(out, rows.attribute(column), rows.attribute(column).numValues());
      }
    }
    out.flush();
  }

  private void writeCells(DataOutputStream out) throws IOException {
    int[] dates = IntStream.range(0, rows.numAttributes()).filter(c -> Dates.isLocal(rows.attribute(c))).toArray();
    TimeZone zone = TimeZone.getDefault();
    ByteBuffer bytes = ByteBuffer.allocate(8 * rows.numAttributes());
    DoubleBuffer doubles = bytes.asDoubleBuffer();
    for (Instance row : rows) {
      double[] cells = row.toDoubleArray();
      for (int column : dates) {
        cells[column] = Dates.toPython(cells[column], zone);
      }
      doubles.put(cells).rewind();
      out.write(bytes.array());
    }
  }

  private static void writeAttributes(DataOutputStream out, Instances format) throws IOException {
    out.writeInt(format.numAttributes());
    for (int column = 0; column < format.numAttributes(); column++) {
      Attribute attribute = format.attribute(column);
      writeText(out, attribute.name());
      writeText(out, Attribute.typeToString(attribute));
      out.writeDouble(attribute.weight());
      writeText(out, attribute.getDateFormat());
      writeValues(out, attribute, attribute.isNominal() ? attribute.numValues() : 0);
      if (attribute.isRelationValued()) {
        writeAttributes(out, attribute.relation());
      } else {
        out.writeInt(0);
      }
    }
  }

  private static void writeValues(DataOutputStream out, Attribute attribute, int count) throws IOException {
    out.writeInt(count);
    for (int index = 0; index < count; index++) {
      writeText(out, attribute.value(index));
    }
  }

  private static void writeText(DataOutputStream out, String text) throws IOException {
    ByteBuffer units = ByteBuffer.allocate(2 * text.length());
    units.asCharBuffer().put(text);
    out.writeInt(text.length());
    out.write(units.array());
  }

  private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
  }
}
