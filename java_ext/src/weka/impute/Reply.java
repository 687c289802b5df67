package weka.impute;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** One message from the worker. weka_impute/explorer/wire.py is the other end. */
final class Reply {
  /** The last two are not sent: they are the worker's first line, and the end of its output. */
  enum Tag { PROGRESS, LOG, WARNING, ERROR, FORGOTTEN, DONE, GREETING, ENDED }

  /** A column of the output. */
  static final class Column {
    /** Its position in the input, or -1 if it is a new, numeric one. */
    final int source;
    final String name;
    /** It has this many of the input's labels or strings, and then the added ones. */
    final int kept;
    final List<String> added = new ArrayList<>();

    private Column(DataInputStream in) throws IOException {
      source = in.readInt();
      name = readText(in);
      kept = in.readInt();
      for (int count = in.readInt(); count > 0; count--) {
        added.add(readText(in));
      }
    }
  }

  final Tag tag;
  /** The message or, when the work is done, the model's key. */
  final String text;

  // The rest comes only with DONE.
  byte[] state;
  Column[] columns;
  // Column by column: which cells changed, where each column's new values start, and those values.
  BitSet changed;
  IntBuffer starts;
  DoubleBuffer newValues;

  Reply(Tag tag, String text) {
    this.tag = tag;
    this.text = text;
  }

  static Reply read(DataInputStream in) throws IOException {
    Reply reply = new Reply(Tag.values()[in.readInt()], readText(in));
    if (reply.tag == Tag.DONE) {
      reply.state = readList(in, 1).array();
      reply.columns = new Column[in.readInt()];
      for (int column = 0; column < reply.columns.length; column++) {
        reply.columns[column] = new Column(in);
      }
      reply.changed = BitSet.valueOf(readList(in, 1));
      reply.starts = readList(in, 4).asIntBuffer();
      reply.newValues = readList(in, 8).asDoubleBuffer();
    }
    return reply;
  }

  private static String readText(DataInputStream in) throws IOException {
    return readList(in, 2).asCharBuffer().toString();
  }

  private static ByteBuffer readList(DataInputStream in, int itemSize) throws IOException {
    byte[] bytes = new byte[Math.multiplyExact(in.readInt(), itemSize)];
    in.readFully(bytes);
    return ByteBuffer.wrap(bytes);
  }
}
