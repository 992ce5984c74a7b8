from .cleaning import Cleaner as Cleaner
from .loading import load_dataset as load_dataset
from .model import Dataset as Dataset
from .model import Trial as Trial
from .model import Viewing as Viewing
from .reader import DatasetReader as DatasetReader
from .reader import Download as Download
from .table import read_fixations as read_fixations
