// Libraries that were chosen once the ranking was fixed, in the form of survey-libraries.ts. Tuning on them would spoil
// their figures: choose ten more first. A name that the library has since removed is not among its `uses`.
import { near, TIPS } from "./survey-libraries.ts";

export const UNSEEN = [
  {
    name: "geopandas",
    tutorial: "doc/source/getting_started/introduction.ipynb",
    uses: "read_file",
    async task({ call, method }) {
      const geometry = await call("geopandas.points_from_xy", [
        [0, 1],
        [0, 0],
      ]);
      await method(await call("geopandas.GeoDataFrame", [], { geometry, crs: 4326 }), "to_file", ["places.geojson"]);
      const projected = await method(await call("geopandas.read_file", ["places.geojson"]), "to_crs", [3857]);
      return near(await method(projected, "geometry.x.max"), 111_319.49, 0.01);
    },
  },
  {
    name: "duckdb",
    tutorial: "docs/stable/clients/python/overview.md",
    uses: "sql read_csv read_parquet read_json connect",
    async task({ call, method }) {
      await method(await call("pandas.DataFrame", [TIPS]), "to_csv", ["tips.csv"]);
      const totals = await call("duckdb.sql", ["SELECT day, sum(bill) FROM 'tips.csv' GROUP BY day ORDER BY day"]);
      return (await method(totals, "fetchall")).join() === "a,40,b,60";
    },
  },
  {
    name: "pypdf",
    tutorial: "docs/user/merging-pdfs.md",
    uses: "PdfWriter PdfReader StreamObject",
    async task({ call, method }) {
      const [single, merged] = [await call("pypdf.PdfWriter"), await call("pypdf.PdfWriter")];
      await method(single, "add_blank_page", [200, 200]);
      await method(single, "write", ["page.pdf"]);
      for (const _ of [1, 2]) await method(merged, "append", ["page.pdf"], { pages: [0] });
      await method(merged, "write", ["merged.pdf"]);
      return (await method(await call("pypdf.PdfReader", ["merged.pdf"]), "get_num_pages")) === 2;
    },
  },
  {
    name: "folium",
    tutorial: "docs/getting_started.md",
    uses: "Map Marker Icon PolyLine FeatureGroup LayerControl GeoJson Choropleth",
    async task({ call, method }) {
      const map = await call("folium.Map", [], { location: [45.5, -122.7] });
      const icon = await call("folium.Icon", [], { color: "green" });
      await method(await call("folium.Marker", [[45.3, -121.7]], { tooltip: "The lodge", icon }), "add_to", [map]);
      await method(map, "save", ["map.html"]);
      return method(await method(await call("open", ["map.html"]), "read"), "__contains__", ["The lodge"]);
    },
  },
  {
    name: "lightgbm",
    tutorial: "docs/Python-Intro.rst",
    uses: "Dataset train Booster cv",
    async task({ call, method }) {
      const iris = await call("sklearn.datasets.load_iris");
      const [data, label] = [await method(iris, "data"), await method(iris, "target")];
      const settings = { objective: "multiclass", num_class: 3, verbose: -1, num_threads: 1 };
      const model = await call("lightgbm.train", [settings, await call("lightgbm.Dataset", [data], { label }), 20]);
      const predicted = await method(await method(model, "predict", [data]), "argmax", [], { axis: 1 });
      return (await call("sklearn.metrics.accuracy_score", [label, predicted])) > 0.9;
    },
  },
  {
    name: "lifelines",
    tutorial: "docs/Quickstart.rst",
    uses: `load_waltons KaplanMeierFitter median_survival_times WeibullFitter ExponentialFitter LogNormalFitter
      LogLogisticFitter PiecewiseExponentialFitter GeneralizedGammaFitter NelsonAalenFitter datetimes_to_durations
      survival_table_from_events load_regression_dataset CoxPHFitter WeibullAFTFitter AalenAdditiveFitter`,
    async task({ call, method }) {
      const flies = await call("lifelines.datasets.load_waltons");
      const columns = [await method(flies, "__getitem__", ["T"]), await method(flies, "__getitem__", ["E"])];
      const fitted = await method(await call("lifelines.KaplanMeierFitter"), "fit", columns);
      return (await method(fitted, "median_survival_time_")) === 56;
    },
  },
  {
    name: "librosa",
    tutorial: "docs/tutorial.rst",
    uses: "load beat_track frames_to_time",
    async task({ call, method }) {
      const tone = await call("librosa.tone", [440], { duration: 1 });
      const centroids = await call("librosa.feature.spectral_centroid", [], { y: tone });
      return near(await call("numpy.median", [await method(centroids, "ravel")]), 440, 5);
    },
  },
  {
    name: "dask",
    tutorial: "docs/source/10-minutes-to-dask.rst",
    uses: "from_pandas from_array from_sequence zip delayed",
    async task({ call, method }) {
      const table = await call("dask.dataframe.from_pandas", [await call("pandas.DataFrame", [TIPS])], {
        npartitions: 2,
      });
      return (await method(await method(table, "bill.mean"), "compute")) === 25;
    },
  },
  {
    name: "python-pptx",
    module: "pptx",
    tutorial: "docs/user/quickstart.rst",
    uses: "Presentation Inches Pt",
    async task({ call, method }) {
      const deck = await call("pptx.Presentation");
      const slide = await method(deck, "slides.add_slide", [await method(deck, "slide_layouts.__getitem__", [0])]);
      await call("setattr", [await method(slide, "shapes.title"), "text", "Tips"]);
      await method(deck, "save", ["tips.pptx"]);
      const first = await method(await call("pptx.Presentation", ["tips.pptx"]), "slides.__getitem__", [0]);
      return (await method(first, "shapes.title.text")) === "Tips";
    },
  },
  {
    name: "bokeh",
    tutorial: "docs/bokeh/source/docs/first_steps/first_steps_1.rst",
    uses: "figure show",
    async task({ call, method, raw }) {
      const plot = await call("bokeh.plotting.figure", [], { title: "Tips" });
      await method(plot, "line", [TIPS.bill, TIPS.tip], { line_width: 2 });
      return (await raw("bokeh.plotting.save", [plot, "lines.html"], { resources: "cdn" })).files.length === 1;
    },
  },
];
