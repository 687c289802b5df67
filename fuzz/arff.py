"""ARFF: read, write and read back. `python -m fuzz.arff -max_total_time=180`"""

import atheris

with atheris.instrument_imports(include=["weka_impute"]):
    from fuzz.harness import fuzz
    from fuzz.tables import check_round_trips
    from weka_impute.io import arff
    from weka_impute.io.read_options import ReadOptions

HEAD = "@relation r\n@attribute x numeric\n"
SEEDS = [
    HEAD + "@attribute c {a,'b c',\"d\\n\"}\n@data\n1.5e3,a\n?,'b c' % note\n-0,?,{2}\n",
    HEAD + "@attribute s string {0.5}\n@attribute c {é,b}\n@data\r\n{0 1,1 'a\\'b'}\r\n{0 ?,2 b},{3}\n{}\n",
    HEAD + "@attribute d date 'yyyy-MM-dd HH:mm'\n@data\n1,'2020-02-29 10:00'\n2\t?\n",
    HEAD
    + "@attribute d date\n@attribute i integer [0,9]\n@data\n1,2020-01-01T00:00:00,9007199254740993\n?,?,?\n",
    HEAD
    + "@attribute b relational\n@attribute y real\n@attribute z {u,v}\n@end b\n@data\n?,'1,u\\n2,?'\n3,?\n",
]


def target(data):
    check_round_trips(arff.read_table(data, "t.arff", ReadOptions()), arff, "t.arff")


if __name__ == "__main__":
    fuzz("arff", target, [seed.encode() for seed in SEEDS], "-max_len=400")
