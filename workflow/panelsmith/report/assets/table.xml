{# A Word table with a journal's three rules. Its header repeats, and a short one stays on one page. #}
{% set rule = 'w:val="single" w:sz="6" w:color="000000"' | safe %}
<w:tbl xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:tblPr>
  <w:tblW w:w="5000" w:type="pct"/>
  <w:tblBorders><w:top {{ rule }}/><w:bottom {{ rule }}/></w:tblBorders>
  <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblGrid>{% for width in widths %}<w:gridCol w:w="{{ width }}"/>{% endfor %}</w:tblGrid>
{% for row in rows %}
{% set header = loop.first %}
<w:tr><w:trPr><w:cantSplit/>{% if header %}<w:tblHeader/>{% endif %}</w:trPr>
  {% for cell in row %}
  <w:tc>
    <w:tcPr><w:tcW w:w="{{ widths[loop.index0] }}" w:type="dxa"/>{% if header %}<w:tcBorders><w:bottom {{ rule }}/></w:tcBorders><w:vAlign w:val="bottom"/>{% endif %}</w:tcPr>
    <w:p>
      <w:pPr><w:pStyle w:val="Cell"/>{% if header or rows | length < 20 %}<w:keepNext/>{% endif %}{% if numeric and numeric[loop.index0] %}<w:jc w:val="right"/>{% endif %}</w:pPr>
      <w:r>{% if header %}<w:rPr><w:b/></w:rPr>{% endif %}<w:t>{{ cell }}</w:t></w:r>
    </w:p>
  </w:tc>
  {% endfor %}
</w:tr>
{% endfor %}
</w:tbl>
