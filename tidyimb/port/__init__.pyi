from .r.project import Project as Project
from .r.tree import RSyntaxError as RSyntaxError
from .summary import Ported as Ported
from .translation import port_document as port_document
from .translation import port_notebook as port_notebook
from .translation import port_script as port_script
