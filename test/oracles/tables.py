"""Saves one small table as pandas, pyarrow and openpyxl do, into test/fixtures/tables. Needs those three."""

import datetime
from pathlib import Path

import openpyxl
import pandas as pd

OUT = Path(__file__).parent.parent / "fixtures" / "tables"
frame = pd.DataFrame(
    {
        "text": ["Café closed, again.", 'She said "no"; twice', "It's two\nlines"],
        "label": ["01", "NA", "10"],
        "score": [1234.5, -0.25, None],
        "ok": [True, False, True],
        "choices": [["it's", "b"], ["c"], []],
        "ids": [[1, 2], [3], [4, 5, 6]],
    }
)

OUT.mkdir(parents=True, exist_ok=True)
frame.to_csv(OUT / "pandas.csv")
frame.to_csv(OUT / "pandas-german.csv", sep=";", decimal=",", encoding="cp1252", index=False)
frame.to_csv(OUT / "pandas-utf16.txt", sep="\t", encoding="utf-16", index=False)
for orient in ("columns", "records", "split", "index", "table"):
    frame.to_json(OUT / f"pandas-{orient}.txt", orient=orient)
frame.to_json(OUT / "pandas.jsonl.gz", orient="records", lines=True, compression={"method": "gzip", "mtime": 0})
for compression in ("snappy", "zstd"):
    frame.to_parquet(OUT / f"pandas-{compression}.parquet", compression=compression)
# After Parquet the lists are NumPy arrays, which print without commas.
pd.read_parquet(OUT / "pandas-zstd.parquet").to_csv(OUT / "pandas-numpy.csv", index=False)
with pd.ExcelWriter(OUT / "pandas.xlsx") as writer:
    pd.DataFrame({"About": ["Read me first"]}).to_excel(writer, sheet_name="Notes", index=False)
    frame.to_excel(writer, sheet_name="Data", index=False, startrow=2, startcol=1)
    writer.sheets["Data"]["A1"] = "Ratings, wave 1"

book = openpyxl.Workbook()
book.remove(book.active)
for name, rows in {"Pilot": [[0.1 + 0.2], [datetime.date(2024, 3, 1)]], "Main": [["later"]]}.items():
    sheet = book.create_sheet(name)
    for row in [["text"], *rows]:
        sheet.append(row)
book.save(OUT / "two-sheets.xlsx")

book["Main"]["XFD50000"] = "stray"
book.save(OUT / "stray-cell.xlsx")
