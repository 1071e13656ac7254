from sessiontui.ui.views.table import VIEWS as VIEWS
