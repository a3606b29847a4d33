"""From predictions to a PNG image of one size."""

import io

import matplotlib.pyplot as plt
import numpy as np
from harness import Case
from PIL import Image
from r_session import in_r
from sklearn.calibration import CalibrationDisplay
from sklearn.metrics import ConfusionMatrixDisplay, RocCurveDisplay
from suites.metrics import predictions

import tidyimb as ti

plt.switch_backend("Agg")


def drawn(options, name, rows, plot, display, r_code):
    frame, y, p, guess = predictions(rows, 0.3)

    def ours():
        plot(frame).save(image := io.BytesIO(), format="png", dpi=100, verbose=False)
        return image

    def with_sklearn():
        figure = display(y, p, guess).figure_
        figure.savefig(image := io.BytesIO(), format="png", dpi=100)
        plt.close(figure)
        return image

    def is_picture(image):
        return image is True or (
            Image.open(image).size == (640, 480) and np.asarray(Image.open(image)).std() > 5
        )

    code = f'file.exists(ggsave(tempfile(fileext = ".png"), {r_code}, width = 6.4, height = 4.8, dpi = 100))'
    r = in_r(options, code, d=ti.factor(frame, "y", levels=[1, 0])) if r_code else None
    return Case(
        f"{name}, {rows:,} rows",
        ours,
        {"scikit-learn": with_sklearn, "R": r},
        lambda *both: all(map(is_picture, both)),
        same_engine=True,
    )


def cases(options):
    for rows, r_code in ((300, "autoplot(roc_curve(d, y, .pred_1))"), (2_000_000, None)):
        roc = (
            lambda d: ti.autoplot(ti.roc_curve(d, "y")),
            lambda y, p, _: RocCurveDisplay.from_predictions(y, p),
        )
        yield drawn(options, "ROC plot", rows, *roc, r_code)
    yield drawn(
        options,
        "Confusion matrix plot",
        50_000,
        lambda d: ti.conf_mat(d, "y").autoplot("heatmap"),
        lambda y, _, guess: ConfusionMatrixDisplay.from_predictions(y, guess),
        'autoplot(conf_mat(d, y, .pred_class), "heatmap")',
    )
    yield drawn(
        options,
        "Calibration plot",
        2_000_000,
        lambda d: ti.cal_plot_breaks(d, "y", binning="width", include_rug=False),
        lambda y, p, _: CalibrationDisplay.from_predictions(y, p, n_bins=10),
        None,
    )
