#include "import_test.h"

#define BOTH ONE "=a;" TWO ";"

static const struct example TABLES[] = {
    {"Index,Payment Address,Label\n0," ONE ",a\n1," TWO ",\n", BOTH},
    {"\ufeffDeposits, 2026;;\r\n;;\r\nLABEL; Address \r\na; " ONE " \r\n;;\r\n;" TWO, BOTH},
    {"sep=|\raddress|name\r" ONE "|a\r" TWO "\r", BOTH},
    {"Bitcoin: deposits\nAddresses\n\nCustomer address\tLabel\n" ONE "\ta\n" TWO "\t\n", BOTH},
    {"Email address,Address type,btcAddress,Note,Label\nx@y.z,p2wpkh," ONE ",n,a\n,," TWO, BOTH},
    {"#,address,label\n#1," ONE ",a\n# checked, twice\n#2," TWO, BOTH},
    {"address,label\n" ONE ",\naddress,label\n" TWO ",\n" ONE ",a\n", BOTH},
    {"Wallet,Label\n" ONE ",a\n" TWO ",", BOTH},
    {ONE ",a\n" TWO ",\n", BOTH},
    {ONE "\ta\n" TWO "\n", BOTH},
    {"sep=;\n0;" ONE ";m/0;a;\n1;" TWO ";m/1;;", BOTH},
    {ONE ",\n" TWO ",b\n", ONE ";" TWO "=b;"},
    {ONE ";Smith, John\n", ONE "=Smith, John;"},
    {"Shop\nAddress\n" ONE "\n" TWO, ONE ";" TWO ";"},
    {"\"" ONE "\"\n\"" TWO "\"", ONE ";" TWO ";"},
    {"Change address,Address,Descriptor\n" TWO "," ONE "," TPUB, ONE ";"},
    {"address,label\n" ONE ",\"a, \"\"b\"\"\r\n\r\n# c\"\n" TWO ",5\" nail",
     ONE "=a, \"b\"\n\n# c;" TWO "=5\" nail;"},
};

START_TEST(tables_are_read)
{
    assert_file(TABLES[_i]);
}
END_TEST

static const struct example MISTAKES[] = {
    {"title\n\naddress,label\n" ONE ",\"a\nb\"\n" TYPO ",c", "f: line 6: " TYPO},
    {"address,label\nbad address,a\n" ONE ",b", "line 2: "},
    {"address,label\n,a\n" ONE ",b", "line 2: the row has no address in column 1"},
    {"address,sats\n" ONE ",1\nTotal,1", "line 3: "},
    {"not an address\n" ONE, "line 1: "},
    {"oops,a\n" ONE ",b", "line 1: "},
    {"address,label\n" ONE ",\"a\n" TWO ",b\n", "line 2: a quote in this row is never closed"},
    {"address,label\n" ONE ",\"a\n" TWO ",b\"\n", "line 2: a quoted cell runs over"},
    {"From address,To address\n" ONE "," TWO, "line 1: several columns"},
    {ONE ",a\n" TWO "," THREE, "line 2: several columns"},
    {"address,label\n" ONE ",a," TWO, "line 2: several columns"},
    {"Index,Derivation\n0,m/0", "line 1: no column is headed 'address'"},
    {"address,label\n", "nothing to watch"},
};

START_TEST(no_row_is_skipped)
{
    assert_file_refused(MISTAKES[_i]);
}
END_TEST

void add_table_cases(Suite *suite)
{
    TCase *tests = new_case(suite, "table");
    tcase_add_loop_test(tests, tables_are_read, 0, COUNT_OF(TABLES));
    tcase_add_loop_test(tests, no_row_is_skipped, 0, COUNT_OF(MISTAKES));
}
