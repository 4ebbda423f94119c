from . import metrics as metrics
from . import text as text
from .api.estimators import SteelyardClassifier as SteelyardClassifier
from .api.estimators import SteelyardRegressor as SteelyardRegressor
from .api.explanation import explain as explain
from .api.export import charts as charts
from .api.features import feature_matrix as feature_matrix
from .api.inspection import inspect as inspect
from .api.inspection import read as read
from .api.measuring.agreement import agree as agree
from .api.measuring.comparison import compare as compare
from .api.measuring.scoring import score as score
from .api.measuring.shares import shares as shares
from .api.prediction import predict as predict
from .api.splits import split as split
from .api.suggestion import suggest as suggest
from .api.themes import themes as themes
from .api.training import fit as fit
from .api.vectorizer import TextVectorizer as TextVectorizer
from .core.errors import InputError as InputError
from .core.errors import ModelFileError as ModelFileError
from .core.errors import SteelyardError as SteelyardError
from .model.file import load as load

__version__: str
