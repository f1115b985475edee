"""Grids are written with / between rows and | between cells. A cell that starts with ! is bold."""

import csv
import random
import re
from io import StringIO

import pytest
from openpyxl.styles import Font

from rag_dialog.knowledge.readers import read_sections


def cells(line):
    return [cell.strip() for cell in line[1:-1].split("|")]


def facts(section):
    """A row as `header=value; ...`, after any note."""
    note, _, table = section.text.rpartition("\n\n")
    if not table.startswith("|"):
        return section.text
    header, _, row = map(cells, table.split("\n"))
    said = "; ".join(f"{h}={v}" for h, v in zip(header, row, strict=True) if v)
    return f"({note}) {said}" if note else said


def as_csv(rows, delimiter=","):
    stream = StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue().encode()


@pytest.fixture
def read(xlsx):
    def read(grid, merges=""):
        rows = [row.strip().split("|") for row in grid.split(" /")]

        def edit(sheet):
            for cell in (cell for row in sheet for cell in row if str(cell.value)[:1] == "!"):
                cell.value, cell.font = cell.value[1:], Font(bold=True)
            for merge in merges.split():
                sheet.merge_cells(merge)

        sections = read_sections(xlsx(rows, edit), "file.xlsx")
        if not merges and "!" not in grid:
            width = max(map(len, rows))
            plain = read_sections(as_csv(r + [""] * (width - len(r)) for r in rows), "file.csv")
            assert [(s.path, s.text) for s in plain] == [(s.path, s.text) for s in sections]
        return [f"{section.path} :: {facts(section)}" for section in sections]

    return read


LAYOUTS = {
    "a title, a note and an offset": (
        " / / ||Price list / ||All prices exclude VAT / / ||No|Item|Price /"
        " ||1|Tea|2 / / ||2|Milk|3",
        "",
        "Price list > Milk :: (All prices exclude VAT) No=2; Item=Milk; Price=3",
    ),
    "a unit beside other remarks": (
        "收入表 / 制表人：王芳|||单位：万元 / 部门|一月|二月|三月 / 销售|1|2|3 / 研发|4|5|6",
        "",
        "收入表 > 研发 :: (单位：万元) 部门=研发; 一月=4; 二月=5; 三月=6",
    ),
    "a note below": (
        "Item|Price|Stock / Tea|2|5 / Milk|3|6 / / Prices are per box.",
        "",
        "file > Tea :: (Prices are per box.) Item=Tea; Price=2; Stock=5",
    ),
    "a footnote": (
        "Item|Price|Stock / Tea|2*|5 / Milk|3|6 / * Members only",
        "",
        "file > Tea :: (* Members only) Item=Tea; Price=2*; Stock=5",
        "file > Milk :: Item=Milk; Price=3; Stock=6",
    ),
    "stacked tables": (
        "Drinks / Item|Price / Tea|2 / Milk|3 / / Rooms / Room|Seats / Oak|8 / Elm|9",
        "",
        "Drinks > Tea :: Item=Tea; Price=2",
        "Rooms > Elm :: Room=Elm; Seats=9",
    ),
    "stacked tables of words": (
        "Name|Role|Site / Ann|Cook|York / Bo|Clerk|Hull / / Room|Floor|Owner /"
        " Oak|First|Cy / Elm|Top|Di",
        "",
        "file > Elm :: Room=Elm; Floor=Top; Owner=Di",
    ),
    "stacked with no blank row": (
        "!Fruit|!Kilo / Fig|2 / Plum|3 / !Van|!Wheels / Ford|4 / Fiat|6",
        "",
        "file > Fiat :: Van=Fiat; Wheels=6",
    ),
    "side by side": (
        "Cafe / Drinks|||Food / Item|Price||Dish|Cost / Tea|2||Pie|5 / Milk|3||Bun|1 / |||Egg|4",
        "",
        "Cafe > Drinks > Milk :: Item=Milk; Price=3",
        "Cafe > Food > Egg :: Dish=Egg; Cost=4",
    ),
    "a folded list": (
        "姓名|电话|姓名|电话 / 张三|61|李四|62 / 王五|63|赵六|64",
        "",
        "file > 李四 :: 姓名=李四; 电话=62",
    ),
    "a column for spacing": (
        "Town|Men|Women||Cats|Dogs / York|1|2||3|4 / Hull|5|6||7|8",
        "",
        "file > Hull :: Town=Hull; Men=5; Women=6; Cats=7; Dogs=8",
    ),
    "merged tiers": (
        "Ticket|Weekday||Weekend / |Adult|Child|Adult|Child / Zoo|1|2|3|4 / Pool|5|6|7|8",
        "A1:A2 B1:C1 D1:E1",
        "file > Zoo :: Ticket=Zoo; Weekday Adult=1; Weekday Child=2; Weekend"
        " Adult=3; Weekend Child=4",
    ),
    "tiers whose merges were lost": (
        "|Weekday||Weekend / Ticket|Adult|Child|Adult|Child|Gate / Zoo|1|2|3|4|N / Pool|5|6|7|8|S",
        "",
        "file > Zoo :: Ticket=Zoo; Weekday Adult=1; Weekday Child=2; Weekend Adult=3; "
        "Weekend Child=4; Gate=N",
    ),
    "three tiers": (
        "Shop|2023||||Boss / |H1||H2 / |In|Out|In|Out / York|1|2|3|4|Al / Hull|5|6|7|8|Bo",
        "A1:A3 B1:E1 F1:F3 B2:C2 D2:E2",
        "file > York :: Shop=York; 2023 H1 In=1; 2023 H1 Out=2; 2023 H2 In=3;"
        " 2023 H2 Out=4; Boss=Al",
    ),
    "one heading over some columns": (
        "|Price / Item|Net|Gross / Tea|1|2 / Milk|3|4",
        "B1:C1",
        "file > Tea :: Item=Tea; Price Net=1; Price Gross=2",
    ),
    "tiers over words": (
        "日期|上午||下午 / |医生|诊室|医生|诊室 / 周一|张三|甲|李四|乙 / 周二|王五|丙|赵六|丁",
        "A1:A2 B1:C1 D1:E1",
        "file > 周一 :: 日期=周一; 上午 医生=张三; 上午 诊室=甲; 下午 医生=李四; 下午 诊室=乙",
    ),
    "years in the lower tier": (
        "Town|Sales||Costs / |2023|2024|2023|2024 / York|1|2|3|4 / Hull|5|6|7|8",
        "",
        "file > York :: Town=York; Sales 2023=1; Sales 2024=2; Costs 2023=3; Costs 2024=4",
    ),
    "a row of units": (
        "Part|Mass|Length / |kg|mm / Bolt|1|20 / Nut|2|30",
        "",
        "file > Nut :: Part=Nut; Mass kg=2; Length mm=30",
    ),
    "units and a dash for none": (
        "Part|Cost|Count / |$|- / Bolt|1|20 / Nut|2|30",
        "",
        "file > Nut :: Part=Nut; Cost $=2; Count -=30",
    ),
    "words in a first row of prices": (
        "Item|Price|Stock / Tea|free|plenty / Milk|3|6 / Jam|4|7 / Bun|5|1",
        "",
        "file > Tea :: Item=Tea; Price=free; Stock=plenty",
    ),
    "years": (
        "Crop|2021|2022|2023 / Oats|5|3|9 / Rye|7|8|2",
        "",
        "file > Rye :: Crop=Rye; 2021=7; 2022=8; 2023=2",
    ),
    "sizes and an empty corner": (
        "|10|20|30 / Red|5|3|9 / Blue|7|8|2",
        "",
        "file > Blue :: =Blue; 10=7; 20=8; 30=2",
    ),
    "a repeated header": (
        "Name|Role|Site / Ann|Cook|York / Name|Role|Site / Bo|Clerk|Hull",
        "",
        "file > Bo :: Name=Bo; Role=Clerk; Site=Hull",
    ),
    "group rows": (
        "Item|Price / Hot / Tea|2 / Soup|4 / Cold / Milk|3 / Total|9",
        "",
        "file > Milk :: =Cold; Item=Milk; Price=3",
        "file > Total :: Item=Total; Price=9",
    ),
    "a row with only a name": (
        "Name|Phone|Site / Ann|12|York / Bo / Cy|14|Hull",
        "",
        "file > Bo :: Name=Bo",
        "file > Cy :: Name=Cy; Phone=14; Site=Hull",
    ),
    "a label given once": (
        "Region|Town|Staff / North|York|1 / |Hull|2 / South|Bath|3 / |Deal|4 / Total||10",
        "",
        "file > Deal :: Region=South; Town=Deal; Staff=4",
    ),
    "a first column that is often blank": (
        "Title|Name|Age / Dr|Ann|30 / |Bo|31 / Dr|Cy|32 / |Di|33",
        "",
        "file > Di :: Name=Di; Age=33",
    ),
    "a cell merged across": (
        "Time|Mon|Tue / 9:00|Art|Maths / 12:00|Lunch / 13:00|Music|Drama",
        "B3:C3",
        "file > 12:00 :: Time=12:00; Mon=Lunch; Tue=Lunch",
    ),
    "labels and values": (
        "Event|Spring fair / Venue|Town hall / Entry|£3 / Phone|555 0101",
        "",
        "file > Event :: Event: Spring fair",
        "file > Entry :: Entry: £3",
    ),
    "two columns of words": (
        "English|French / dog|chien / cat|chat",
        "",
        "file > cat :: English=cat; French=chat",
    ),
    "on its side": (
        "Model|Ace|Bolt / Price|10|20 / Colour|red|blue / Weight|3|4",
        "",
        "file > Bolt :: Model=Bolt; Price=20; Colour=blue; Weight=4",
    ),
    "on its side, with unknown labels": (
        "Boat|Heron|Otter / Berths|4|6 / Engine|Diesel|Electric / Hire|£640|£910",
        "",
        "file > Otter :: Boat=Otter; Berths=6; Engine=Electric; Hire=£910",
    ),
    "fields with unknown labels": (
        "Wifi|tulip-88 / Check-in|from 3 pm / Pets|Not allowed",
        "",
        "file > Wifi :: Wifi: tulip-88",
    ),
    "a rota with bold labels": (
        "Shift|Mon|Tue / !Early|Ann|Bo / !Late|Bo|Cy",
        "",
        "file > Late :: Shift=Late; Mon=Bo; Tue=Cy",
    ),
    "fields under headings": (
        "Menu / / Starters / Soup|4 / Bread|2 / / Mains / Pie|9 / Stew|11",
        "",
        "Menu > Mains > Pie :: Pie: 9",
    ),
    "a titled table of words below another": (
        "Doctor|Ward|Day / Ann|East|Mon / Bo|West|Tue / / Vans / Van|Driver|Depot / Ford|Cy|York",
        "",
        "Vans > Ford :: Van=Ford; Driver=Cy; Depot=York",
    ),
    "a form": (
        "登记表 / 姓名|张三|性别|男 / 部门|研发|电话|6201 / 地址|滨江路",
        "B4:D4",
        "登记表 > 性别 :: 性别: 男",
        "登记表 > 地址 :: 地址: 滨江路",
    ),
    "fields above a table": (
        "Customer:|Ann|Date:|1 May / Order:|77|Agent:|Bo / Item|Qty|Price|Sum /"
        " Tea|1|2|2 / Jam|2|3|6",
        "",
        "file > Agent :: Agent: Bo",
        "file > Jam :: Item=Jam; Qty=2; Price=3; Sum=6",
    ),
    "fields apart from a table": (
        "Customer|Ann / Site|York / / Item|Qty|Price / Tea|1|2 / Jam|2|3 / /"
        " Carrier|Post / Terms|Cash",
        "",
        "file > Customer :: Customer: Ann",
        "file > Jam :: Item=Jam; Qty=2; Price=3",
        "file > Carrier :: Carrier: Post",
    ),
    "a timetable whose lessons repeat, with a break": (
        "时段||周一|周二|周三|周四 / 上午|一|语文|数学|语文|数学 / |二|体育|音乐|美术|科学 / 午休 /"
        " 下午|三|书法|科学|体育|班会 / |四|阅读|劳动|信息|社团",
        "A1:B1 A2:A3 A4:F4 A5:A6",
        "file > 上午, 一 :: 时段=上午; 时段=一; 周一=语文; 周二=数学; 周三=语文; 周四=数学",
        "file > 下午, 三 :: 时段=下午; 时段=三; 周一=书法; 周二=科学; 周三=体育; 周四=班会",
    ),
    "a report's particulars straight above its header": (
        "Report|Stock / Run by|Ann|Depot|York / Item|Bin|Maker|Held|Cost /"
        " Hinge|R1|Ace|40|1.2 / Latch|R2|Bix|15|2.4",
        "",
        "file > Depot :: Depot: York",
        "file > Latch :: Item=Latch; Bin=R2; Maker=Bix; Held=15; Cost=2.4",
    ),
    "an invoice": (
        "Ace Ltd|||INVOICE / Mill Lane||Number:|77 / York||Date:|1 May / / Item|Qty|Rate|Amount /"
        " Tap|1|5|5 / Valve|2|3|6 / ||Subtotal|11 / ||VAT|2 / ||Total|13",
        "",
        "file > Number :: Number: 77",
        "file > VAT :: Rate=VAT; Amount=2",
    ),
    "rows after a group's total": (
        "|Q1|Q2 / !Sales / Tea|5|6 / Total sales|5|6 / !Costs / Rent|1|2 / Total costs|1|2 /"
        " Profit|4|4",
        "",
        "file > Rent :: =Costs; =Rent; Q1=1; Q2=2",
        "file > Profit :: =Profit; Q1=4; Q2=4",
    ),
    "signatures under the last row": (
        "姓名|语文|数学 / 张三|88|92 / 李四|70|85 / 制表：刘||审核：陈",
        "",
        "file :: 审核：陈",
    ),
    "groups with no header": (
        "!Contacts / !Utilities / Gas|Grid|0800 1 / Water|Aqua|0800 2 / !Building /"
        " Lift|Rise|0800 3 / Alarm|Bell|0800 4",
        "",
        "Contacts > Gas :: =Utilities; =Gas; =Grid; =0800 1",
        "Contacts > Lift :: =Building; =Lift; =Rise; =0800 3",
    ),
    "a group that opens with words": (
        "Model|X1|X2 / !General / Finish|Black|Silver / Mass|1 kg|2 kg / !Battery /"
        " Life|9 h|12 h / Charge|2 h|3 h",
        "",
        "file > Mass :: =General; Model=Mass; X1=1 kg; X2=2 kg",
    ),
    "a part of a menu that has no use for the header above": (
        "!Cakes||!Slice|!Whole / Carrot|With nuts|3|28 / Lemon|Iced|4|24 / / !Rolls /"
        " Egg|On rye|5 / Ham|On white|6",
        "",
        "Rolls > Ham :: =Ham; =On white; =6",
    ),
    "no header": ("Tea|2|York / Milk|3|Hull", "", "file > Tea :: =Tea; =2; =York"),
    "a list": ("Name / Ann / Bo / Cy", "", "file > Bo :: Name=Bo"),
    "prose": (
        "!Rules / / !Pets / Dogs must be kept on a lead. / / !Noise / Be quiet after ten at night.",
        "",
        "Rules > Noise :: Be quiet after ten at night.",
    ),
    "columns named Q and A": (
        "Part|Q|A / Coil|40|2 / Choke|55|3",
        "",
        "file > Coil :: Part=Coil; Q=40; A=2",
    ),
    "a log of cases": (
        "日期|客户|问题|回复|处理人 / 5月1日|甲公司|屏幕不亮|已换|张三 / 5月2日|乙公司|异响||李四",
        "",
        "file > 乙公司 :: 日期=5月2日; 客户=乙公司; 问题=异响; 处理人=李四",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_value_is_read_with_its_own_header(read, layout):
    grid, merges, *expected = LAYOUTS[layout]
    found = read(grid, merges)
    assert [each for each in expected if each not in found] == [], "\n".join(found)


def test_a_table_below_an_faq_is_a_table(read):
    assert read("!Question|!Answer / When?|Nine / / Item|Price / Tea|2 / Jam|3") == [
        "When? :: Nine",
        "file > Tea :: Item=Tea; Price=2",
        "file > Jam :: Item=Jam; Price=3",
    ]


def word(rng):
    return "".join(rng.choices("bcdfghklmpqrvwz", k=8))


@pytest.mark.parametrize("seed", range(10))
def test_no_cell_of_any_grid_is_lost(xlsx, seed, caplog):
    caplog.set_level("INFO")  # an empty column is only named in the log
    rng = random.Random(seed)
    kinds = ("{}", "{}", "{}:", "{} name", "Total {}", "All {} is so, they say.", "* {}", "#")
    for _ in range(30):
        height, width, density = rng.randint(1, 12), rng.randint(1, 7), rng.uniform(0.3, 1)
        rows = [
            [
                rng.choice(kinds).format(word(rng)).replace("#", str(rng.randrange(10**7, 10**8)))
                if rng.random() < density
                else None
                for _ in range(width)
            ]
            for _ in range(height)
        ]
        rows[0][0] = word(rng)
        kept = []

        def edit(sheet, kept=kept, height=height, width=width):
            for top in range(2, height, 3):
                left, down, across = rng.randint(1, width), rng.randint(0, 1), rng.randint(0, 2)
                sheet.merge_cells(None, top, left, top + down, left + across)
            for cell in (cell for row in sheet for cell in row if cell.value):
                cell.font = Font(bold=rng.random() < 0.2)
                kept.append((re.search(r"\w{8}", cell.value)[0], cell))

        sections = read_sections(xlsx(rows, edit), "a.xlsx")
        text = " ".join(f"{section.path} {section.text}" for section in sections) + caplog.text
        assert [cell.coordinate for token, cell in kept if token not in text] == [], str(rows)
        assert len({section.id for section in sections}) == len(sections)


@pytest.mark.parametrize("seed", range(10))
def test_no_value_is_put_under_another_header(seed):
    rng = random.Random(seed)
    for _ in range(30):
        grid, expected, left = [], [], [""] * rng.randint(0, 2)
        for _ in range(rng.randint(1, 3)):
            header = [word(rng) for _ in range(rng.randint(3, 6))]
            figures = [False, True, True, *(rng.random() < 0.5 for _ in header[3:])]
            grid += [[*left, word(rng)]] * rng.randint(0, 1) + [left + header]
            for at in range(rng.randint(2, 6)):
                row = [str(rng.randrange(10**6)) if figure else word(rng) for figure in figures]
                if at and rng.random() < 0.3:
                    row[rng.randrange(1, len(row))] = ""
                grid += [[]] * (at > 1 and rng.random() < 0.1) + [left + row]
                expected.append(
                    "; ".join(f"{h}={v}" for h, v in zip(header, row, strict=True) if v)
                )
            grid += [[]] * rng.randint(1, 2)
        sections = read_sections(as_csv(grid, rng.choice(",;\t")), "a.csv")
        assert list(map(facts, sections)) == expected, grid


def test_a_sheet_on_its_side_is_known_by_its_labels_though_its_rows_are_uneven(read):
    grid = "Name|Ann|Bo|Cy / Team|Sales|Legal|Stores / Room|B12|14|A31 / Extension|1999|2245|2290"
    assert read(grid)[1] == "file > Bo :: Name=Bo; Team=Legal; Room=14; Extension=2245"


def test_an_faq_on_its_side_gives_each_question_its_answer(read):
    grid = "Question|Can I smoke?|Is there a lift? / Answer|Only outside.|There are two."
    assert read(grid) == ["Can I smoke? :: Only outside.", "Is there a lift? :: There are two."]


SIZES = "Size|S|M|L / Chest|90|96|102 / Waist|76|82|88 / / "


@pytest.mark.parametrize(
    ("second", "last"),
    [
        ("UK|6|7|8 / EU|39|41|42", "UK=EU; 6=39; 7=41; 8=42"),
        ("Hats / Band|55|56|57 / Crown|9|11|10", "Band=Crown; 55=9; 56=11; 57=10"),
        ("|6|7|8 / Foot|24|25|27", "=Foot; 6=24; 7=25; 8=27"),
        ("尺码|36|36.5|38 / 脚长|23|23.5|24", "尺码=脚长; 36=23; 36.5=23.5; 38=24"),
        ("Shop|2024|2025|2026 / York|4|9|7", "Shop=York; 2024=4; 2025=9; 2026=7"),
        ("Hip|94|96|98 / Leg|78|80|82", "Size=Leg; S=78; M=80; L=82"),
    ],
)
def test_plain_figures_may_head_a_second_table(read, caplog, second, last):
    assert read(SIZES + second)[-1].endswith(f":: {last}")
    assert not caplog.messages


def test_figures_that_may_be_a_header_or_a_row_are_reported(read, caplog):
    assert read(SIZES + "Neck|38|39|40 / Arm|80|83|86")[-1].endswith("S=80; M=83; L=86")
    assert "make them bold if they head a table): Sheet row 5" in caplog.messages[0]


def test_an_invoices_rows_are_named_by_their_items_despite_its_sums(read):
    rows = read("Work|Rate|Due / Tiling|30|60 / Paint|20|20 / |Net|80 / |Tax|8 / |Total|88")
    assert [row.split(" :: ")[0] for row in rows[:2]] == ["file > Tiling", "file > Paint"]


def test_a_band_among_the_rows_does_not_head_the_note_below_them(read):
    grid = "!Part|!Slot|!Room / AM|One|Lab / |Two|Gym / Lunch / PM|Three|Hall / |Six|Lab / / Ask"
    assert read(grid, "A2:A3 A4:C4 A5:A6")[-2:] == ["file :: Lunch", "file :: Ask"]
