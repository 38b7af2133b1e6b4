// The libraries that the ranking was tuned on. `uses` is model-labelled: the library's own functions and classes that its
// tutorial calls, in the first 16,000 characters of the file `tutorial` of its repository. Each `task` works through
// handles alone.

export const near = (value, expected, within = 1e-3) => Math.abs(value - expected) < within;
export const TIPS = { bill: [10, 20, 30, 40], tip: [1, 3, 5, 7.5], day: ["a", "b", "a", "b"] };

export const TUNED = [
  {
    name: "seaborn",
    tutorial: "doc/_tutorial/introduction.ipynb",
    uses: "set_theme load_dataset relplot lmplot displot catplot jointplot pairplot PairGrid kdeplot scatterplot histplot",
    async task({ call, raw }) {
      const data = await call("pandas.DataFrame", [TIPS]);
      return (await raw("seaborn.relplot", [], { data, x: "bill", y: "tip", hue: "day" })).figures.length > 0;
    },
  },
  {
    name: "pillow",
    module: "PIL",
    tutorial: "docs/handbook/tutorial.rst",
    uses: "Image.open merge Contrast Iterator PSDraw TarIO",
    async task({ call, method }) {
      await method(await call("PIL.Image.new", ["RGB", [8, 8], [255, 0, 0]]), "save", ["red.png"]);
      const grey = await method(
        await method(await call("PIL.Image.open", ["red.png"]), "resize", [[2, 2]]),
        "convert",
        ["L"],
      );
      return (await method(grey, "getpixel", [[0, 0]])) === 76;
    },
  },
  {
    name: "biopython",
    module: "Bio",
    tutorial: "Doc/Tutorial/chapter_quick_start.rst",
    uses: "Seq SeqIO.parse",
    async task({ call, method }) {
      const record = await call("Bio.SeqIO.read", [await call("io.StringIO", [">gene\nATGGCCTAA\n"]), "fasta"]);
      return (await call("str", [await method(record, "seq.translate")])) === "MA*";
    },
  },
  {
    name: "plotly",
    tutorial: "doc/python/creating-and-updating-figures.md",
    uses: "show Figure Bar Layout Title iris scatter create_quiver make_subplots Scatter Line Font",
    async task({ call, method, raw }) {
      const figure = await call("plotly.express.scatter", [await call("pandas.DataFrame", [TIPS])], {
        x: "bill",
        y: "tip",
      });
      await method(figure, "update_layout", [], { title_text: "Tips" });
      return (await raw("plotly.io.write_html", [figure, "tips.html"], { include_plotlyjs: false })).files.length === 1;
    },
  },
  {
    name: "rdkit",
    tutorial: "Docs/Book/GettingStartedInPython.rst",
    uses: `MolFromSmiles MolFromMolFile MolFromMolBlock MolToImage SDMolSupplier ForwardSDMolSupplier MultithreadedSDMolSupplier
      MolToSmiles Kekulize MolToMolBlock Compute2DCoords AddHs ETKDGv3 EmbedMolecule RemoveHs SDWriter GetSymmSSSR GetSSSR`,
    async task({ call }) {
      const aspirin = await call("rdkit.Chem.MolFromSmiles", ["CC(=O)Oc1ccccc1C(=O)O"]);
      return near(await call("rdkit.Chem.Descriptors.MolWt", [aspirin]), 180.159);
    },
  },
  {
    name: "statsmodels",
    tutorial: "docs/source/gettingstarted.rst",
    uses: "OLS linear_rainbow plot_partregress",
    async task({ call, method }) {
      const model = await call("statsmodels.formula.api.ols", ["tip ~ bill", await call("pandas.DataFrame", [TIPS])]);
      return near((await method(await method(model, "fit"), "params.to_dict")).bill, 0.215);
    },
  },
  {
    name: "scikit-learn",
    module: "sklearn",
    tutorial: "doc/getting_started.rst",
    uses: `RandomForestClassifier StandardScaler LogisticRegression make_pipeline load_iris train_test_split accuracy_score
      make_regression LinearRegression cross_validate fetch_california_housing RandomForestRegressor RandomizedSearchCV`,
    async task({ call, method }) {
      const iris = await call("sklearn.datasets.load_iris");
      const steps = [
        await call("sklearn.preprocessing.StandardScaler"),
        await call("sklearn.linear_model.LogisticRegression"),
      ];
      const model = await call("sklearn.pipeline.make_pipeline", steps);
      const data = [await method(iris, "data"), await method(iris, "target")];
      return (await method(await call("sklearn.model_selection.cross_val_score", [model, ...data]), "mean")) > 0.9;
    },
  },
  {
    name: "matplotlib",
    tutorial: "galleries/tutorials/pyplot.py",
    uses: "plot ylabel show axis scatter xlabel figure subplot bar suptitle hist title text grid annotate ylim",
    async task({ call, method, raw }) {
      const parts = await call("matplotlib.pyplot.subplots");
      await method(await method(parts, "__getitem__", [1]), "plot", [TIPS.bill, TIPS.tip]);
      const save = await method(await method(parts, "__getitem__", [0]), "__getattribute__", ["savefig"]);
      return (await raw(save, ["tips.pdf"])).files.length === 1;
    },
  },
  {
    name: "networkx",
    tutorial: "doc/tutorial.rst",
    uses: `Graph path_graph DiGraph MultiGraph shortest_path petersen_graph tutte_graph sedgewick_maze_graph tetrahedral_graph
      complete_graph complete_bipartite_graph barbell_graph lollipop_graph erdos_renyi_graph watts_strogatz_graph
      barabasi_albert_graph write_gml read_gml connected_components clustering all_pairs_shortest_path draw draw_shell`,
    async task({ call, method }) {
      const grid = await call("networkx.grid_2d_graph", [3, 3]);
      await method(grid, "remove_node", [[1, 1]]);
      return (await call("networkx.shortest_path", [grid], { source: [0, 1], target: [2, 1] })).length === 5;
    },
  },
  {
    name: "pint",
    tutorial: "docs/getting/tutorial.rst",
    uses: "UnitRegistry Quantity",
    async task({ call, method }) {
      const length = await method(await call("pint.UnitRegistry"), "Quantity", [2.54, "cm"]);
      return near(await method(await method(length, "to", ["inch"]), "magnitude"), 1);
    },
  },
  {
    name: "numpy",
    tutorial: "doc/source/user/quickstart.rst",
    uses: "arange array zeros ones empty linspace sin set_printoptions random exp sqrt add fromfunction",
    async task({ call, method }) {
      const matrix = await method(await call("numpy.array", [[2, 0, 0, 4]]), "reshape", [2, 2]);
      return (await method(await call("numpy.linalg.solve", [matrix, [2, 8]]), "tolist")).join() === "1,2";
    },
  },
  {
    name: "sympy",
    tutorial: "doc/src/tutorials/intro-tutorial/intro.rst",
    uses: `sqrt symbols expand factor init_printing diff sin exp integrate cos limit solve Function dsolve Eq Matrix besselj
      latex Integral`,
    async task({ call }) {
      const [x, square] = [await call("sympy.symbols", ["x"]), await call("sympy.sympify", ["x**2"])];
      return (await call("sympy.latex", [await call("sympy.integrate", [square, [x, 0, 3]])])) === "9";
    },
  },
  {
    name: "xarray",
    tutorial: "doc/getting-started-guide/quick-overview.rst",
    uses: "DataArray Dataset open_dataset DataTree",
    async task({ call, method }) {
      const values = await method(await call("numpy.arange", [4]), "reshape", [2, 2]);
      const array = await call("xarray.DataArray", [values], { dims: ["x", "y"], coords: { x: [10, 20] } });
      return (await method(await method(await method(array, "sel", [], { x: 20 }), "mean", ["y"]), "item")) === 2.5;
    },
  },
  {
    name: "polars",
    tutorial: "docs/source/src/python/user-guide/getting-started.py",
    uses: "DataFrame read_csv col len all concat",
    async task({ call, method }) {
      // JSON cannot tell 1.0 from 1, and polars refuses a column that mixes the two unless told otherwise.
      const groups = await method(await call("polars.DataFrame", [TIPS], { strict: false }), "group_by", ["day"], {
        maintain_order: true,
      });
      const totals = await method(groups, "agg", [await method(await call("polars.col", ["bill"]), "sum")]);
      return (await method(totals, "rows")).join() === "a,40,b,60";
    },
  },
  {
    name: "scikit-image",
    module: "skimage",
    tutorial: "doc/source/user_guide/tutorial_segmentation.rst",
    uses: "coins histogram canny sobel watershed",
    async task({ call, method }) {
      const coins = await call("skimage.data.coins");
      const bright = await method(coins, "__gt__", [await call("skimage.filters.threshold_otsu", [coins])]);
      return (await method(await call("skimage.measure.label", [bright]), "max")) >= 24;
    },
  },
  {
    name: "cvxpy",
    tutorial: "doc/source/tutorial/intro/index.rst",
    uses: "Variable Minimize square Problem Maximize Parameter norm",
    async task({ call, method }) {
      const x = await call("cvxpy.Variable");
      const objective = await call("cvxpy.Minimize", [await call("cvxpy.square", [x])]);
      return near(await method(await call("cvxpy.Problem", [objective, [await method(x, "__ge__", [2])]]), "solve"), 4);
    },
  },
  {
    name: "python-docx",
    module: "docx",
    tutorial: "docs/user/quickstart.rst",
    uses: "Document Inches",
    async task({ call, method }) {
      const document = await call("docx.Document");
      await method(document, "add_heading", ["Tips"]);
      await method(document, "save", ["tips.docx"]);
      const paragraphs = await method(await call("docx.Document", ["tips.docx"]), "paragraphs");
      return (await method(await method(paragraphs, "__getitem__", [0]), "text")) === "Tips";
    },
  },
  {
    name: "pyarrow",
    tutorial: "docs/source/python/getstarted.rst",
    uses: "array int8 int16 table write_table read_table value_counts write_dataset partitioning schema dataset subtract",
    async task({ call, method }) {
      await call("pyarrow.parquet.write_table", [await call("pyarrow.table", [TIPS]), "tips.parquet"]);
      const column = await method(await call("pyarrow.parquet.read_table", ["tips.parquet"]), "column", ["bill"]);
      return (await method(await call("pyarrow.compute.sum", [column]), "as_py")) === 100;
    },
  },
  {
    name: "shapely",
    tutorial: "docs/geometry.rst",
    uses: "Point LineString from_wkt from_wkb to_wkb to_wkt to_geojson",
    async task({ call, method }) {
      const [square, disc] = [
        await call("shapely.box", [0, 0, 2, 2]),
        await method(await call("shapely.Point", [0, 0]), "buffer", [1]),
      ];
      return near(await method(await method(square, "intersection", [disc]), "area"), Math.PI / 4, 0.01);
    },
  },
  {
    name: "astropy",
    tutorial: "docs/coordinates/index.rst",
    uses: "SkyCoord FK5 EarthLocation Time",
    async task({ call, method }) {
      const place = await call("astropy.coordinates.SkyCoord", [10.68458, 41.26917], { unit: "deg" });
      return near(await method(place, "galactic.l.deg"), 121.174);
    },
  },
];
