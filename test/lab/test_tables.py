import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbene_lab.datasets.tables import number, one_of, read_table
from rtbene_ros import RtbeneError

COLUMNS = {"file": str, "label": one_of("open", "closed"), "x": number}


@pytest.mark.parametrize(
    "text",
    [
        "file,label,x\na.jpg,open,0.5\n",
        "file;label;x\na.jpg;open;0.5\n",
        "\ufeffFile, Label ,X,\r\n\r\n a.jpg , OPEN, 0.50 ,\r\n,,,\r\n",
        '"x","notes","file","label"\r"5e-1","a, b","a.jpg","open"',
    ],
)
def test_a_table_is_read_however_it_was_saved(text):
    assert read_table(text.encode(), "a", COLUMNS) == [{"file": "a.jpg", "label": "open", "x": 0.5}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file;label;x\na.jpg;open;0,5", "'0,5' is no x"),
        (b"My labels\nfile,label,x", "must name one column 'file'"),
        (b"file,label,x\na.jpg,open,0,5", "line 2 of a has more values"),
        (b"file,label,x\n\na.jpg,shut,1", "line 3 of a: 'shut' is no label"),
        (b"file,label,x\na.jpg,open", "has no x"),
        (b"file,label,x\na.jpg,open,nan", "'nan' is no x"),
        ("file,label,x".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(content, cause):
    with pytest.raises(RtbeneError, match=cause):
        read_table(content, "a", COLUMNS)


@given(st.text('a1,"\n\r .open\0'))
def test_any_text_gives_whole_rows_or_a_clear_error(text):
    try:
        rows = read_table(f"file,label,x\n{text}".encode(), "labels", COLUMNS)
    except RtbeneError as error:
        assert "labels" in str(error)
    else:
        assert all(row.keys() == COLUMNS.keys() for row in rows)
