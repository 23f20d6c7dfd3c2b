#include "sql.h"

const char format2_invoices[] = "";
